% Status : CounterSatisfiable
% Not every function is injective.
thf(injective, conjecture, ! [F: $i > $i, X: $i, Y: $i] : (((F @ X) = (F @ Y)) => (X = Y))).
