% Status : Satisfiable
% Holds with f(X) = X + 1, a = 0 and b = 1/2.
tff(f_type, type, f: $real > $real).
tff(a_type, type, a: $real).
tff(b_type, type, b: $real).
tff(p_type, type, p: $real > $o).
tff(grows, axiom, ! [X: $real] : $less(X, f(X))).
tff(between, axiom, $less(a, b) & $less(b, $sum(a, 1.0))).
tff(holds, axiom, p($sum(a, 1.0))).
tff(fails, axiom, ~ p($product(3.0, b))).
