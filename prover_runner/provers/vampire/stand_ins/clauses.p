% Satisfiable, but only in infinite models, and never saturated.
include('unit_equality.p').
cnf(detachment, axiom, ~holds(implies(X, Y)) | ~holds(X) | holds(Y)).
cnf(syllogism, axiom, holds(implies(implies(X, Y), implies(implies(Y, Z), implies(X, Z))))).
cnf(weakening, axiom, holds(implies(X, implies(Y, X)))).
cnf(everything, negated_conjecture, ~holds(a)).
