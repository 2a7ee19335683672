% Status : CounterSatisfiable
% Quantifiers do not commute.
fof(each, axiom, ! [X] : ? [Y] : r(X, Y)).
fof(one, conjecture, ? [Y] : ! [X] : r(X, Y)).
