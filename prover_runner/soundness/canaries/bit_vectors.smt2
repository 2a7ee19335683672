; Addition overflows, and signed order differs from unsigned.
(set-logic ALL)
(set-info :status sat)
(declare-fun x () (_ BitVec 8))
(declare-fun y () (_ BitVec 8))
(assert (bvult (bvadd x y) x))
(assert (and (bvslt x y) (bvult y x) (= (bvmul y #x02) #x06)))
(check-sat)
