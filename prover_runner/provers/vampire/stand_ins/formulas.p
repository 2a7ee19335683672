% Satisfiable, but only in infinite models, and never saturated.
include('clauses.p').
fof(something, axiom, ? [X] : holds(X)).
