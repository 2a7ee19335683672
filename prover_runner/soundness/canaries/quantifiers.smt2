; Quantifiers do not commute. It holds with two elements, which f swaps.
(set-logic ALL)
(set-info :status sat)
(declare-sort U 0)
(declare-fun r (U U) Bool)
(declare-fun f (U) U)
(assert (forall ((x U)) (and (= (f (f x)) x) (r x (f x)))))
(assert (not (exists ((y U)) (forall ((x U)) (r x y)))))
(check-sat)
