"""What a stored campaign knows: its prover, its problems, its runs, and which strategies are sound."""
