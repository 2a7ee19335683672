; There is a solution in the reals, but none in the integers.
(set-logic ALL)
(set-info :status unsat)
(declare-fun x () Int)
(declare-fun y () Int)
(assert (and (< 0 (+ (* 3 x) y)) (< (+ (* 3 x) y) 3) (<= 0 (- y (* 3 x))) (< (- y (* 3 x)) 1) (< y 2)))
(check-sat)
