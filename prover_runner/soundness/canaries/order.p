% Status : CounterSatisfiable
% A partial order need not be total.
fof(reflexive, axiom, ! [X] : le(X, X)).
fof(antisymmetric, axiom, ! [X, Y] : ((le(X, Y) & le(Y, X)) => X = Y)).
fof(strict, axiom, ! [X, Y] : (lt(X, Y) <=> (le(X, Y) & X != Y))).
fof(least, axiom, ? [X] : ! [Y] : le(X, Y)).
fof(total, conjecture, ! [X, Y] : (lt(X, Y) | lt(Y, X) | X = Y)).
