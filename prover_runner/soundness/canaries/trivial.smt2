; Any solver reads this, so an error here is the strategy's.
(set-logic ALL)
(set-info :status unsat)
(declare-fun p () Bool)
(declare-fun q () Bool)
(assert (and p (=> p q)))
(assert (not q))
(check-sat)
