"""Reading the TPTP languages CNF, FOF, TFF and THF."""
