% Satisfiable, but only in infinite models, and never saturated: the bicyclic monoid, with a braid relation beside it.
cnf(associativity, axiom, times(times(X, Y), Z) = times(X, times(Y, Z))).
cnf(left_identity, axiom, times(one, X) = X).
cnf(right_identity, axiom, times(X, one) = X).
cnf(one_sided_inverse, axiom, times(p, q) = one).
cnf(braid, axiom, times(a, times(b, a)) = times(b, times(a, b))).
cnf(two_sided, negated_conjecture, times(q, p) != one).
