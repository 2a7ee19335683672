% Status : Theorem
% Any prover reads this, so an error here is the strategy's.
fof(a, axiom, p(c)).
fof(goal, conjecture, ? [X] : p(X)).
