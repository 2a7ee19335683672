% Status : Satisfiable
% A swap of two elements.
cnf(involution, axiom, f(f(X)) = X).
cnf(moves, axiom, f(X) != X).
cnf(small, axiom, X = a | X = b).
cnf(alternates, axiom, p(X) | p(f(X))).
cnf(not_both, negated_conjecture, ~ p(X) | ~ p(f(X))).
