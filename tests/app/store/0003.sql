-- Written by commit 3bd8253 with the stand-in prover. Words in braces stand for what differs by machine.
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0003');
CREATE TABLE campaigns (
	id INTEGER NOT NULL, 
	name VARCHAR NOT NULL, 
	prover_key VARCHAR, 
	settings JSON NOT NULL, 
	setup JSON NOT NULL, 
	finished BOOLEAN NOT NULL, 
	check_seconds DOUBLE NOT NULL, 
	evaluation JSON, created DOUBLE DEFAULT '0' NOT NULL, wanted VARCHAR, extension DOUBLE DEFAULT '0' NOT NULL, error VARCHAR, progress JSON, 
	PRIMARY KEY (id), 
	UNIQUE (name)
);
INSERT INTO "campaigns" VALUES(1,'old','{key}','{"budget": 0.2, "train_time": 1.5, "prover": "{folder}/fake.toml", "binary": "{sh}", "replay": null, "method": "smbo", "goal": "any", "seed": 0, "fix": [], "forbid": [], "memory_mb": 4096, "eval_time": null, "space": null}','{"feature_names": ["formulas", "cnf_formulas", "fof_formulas", "tff_formulas", "thf_formulas", "tcf_formulas", "conjectures", "negated_conjectures", "hypotheses", "definitions", "type_declarations", "unit_formulas", "unit_equalities", "ground_formulas", "equational_formulas", "non_horn_clauses", "negative_clauses", "positive_clauses", "atoms", "equality_atoms", "negative_atoms", "variable_equalities", "negations", "disjunctions", "conjunctions", "implications", "equivalences", "other_connectives", "variables", "universal_variables", "existential_variables", "lambda_variables", "type_variables", "variable_occurrences", "function_occurrences", "applications", "type_arrows", "numerals", "distinct_objects", "arithmetic_occurrences", "conditionals", "goal_atoms", "goal_equality_atoms", "goal_variables", "max_atoms", "max_variables", "max_term_depth", "max_nesting_depth", "predicates", "propositions", "max_predicate_arity", "functions", "constants", "unary_functions", "max_function_arity", "arity_sum", "symbols_used_once", "max_symbol_occurrences", "goal_symbols", "included_formulas", "mean_term_depth", "mean_nesting_depth", "mean_atoms", "mean_variables", "unit_share", "ground_share", "equality_share", "goal_symbol_share"], "grid": 0.01, "shortest_budget": 0.01, "needs": {"satisfiable": false, "arithmetic": false, "higher_order": false}, "starters": [0], "incumbents": [{"slices": [[0, 0.2]], "problems": [0, 1, 2, 3, 4, 5]}], "portfolio": "default", "library": null, "include_root": null, "notes": [], "calibration": null}',1,1.85999999999999915401e-02,'{"problems": 2, "contenders": {"schedule": {"solved": 2, "proofs": 2, "models": 0, "errors": 0}, "default": {"solved": 2, "proofs": 2, "models": 0, "errors": 0, "wins": 0, "losses": 0, "lead": 0.0, "interval": [-0.49, 0.49]}}, "budget": 0.2, "cores": 1, "cap": 120.0, "seconds": 0.024121999999999998, "not_run": 0, "refused": [], "conflicts": []}',1.79908613658463692672e+09,NULL,0.0,NULL,'{"estimates": [[0.104833, 1.0], [0.106707, 0.9999999999998661], [0.106707, 0.9999999999998602], [0.148419, 0.9999999999998597], [0.190175, 0.9999999999998523], [0.27237500000000003, 0.999999999999854], [0.39810899999999994, 0.9999999999998526], [0.39810899999999994, 0.9999999999998743], [0.440391, 0.9999999999998712], [0.52262, 0.9999999999998674], [0.5440799999999999, 0.9245141920473543], [0.6428489999999999, 0.9141355262578043], [0.6649349999999999, 0.900810177911012], [0.8321210000000001, 0.9999999999998826], [0.9139260000000001, 0.9999999999998825]], "runs_per_second": 3.7418786339980823, "busy_cores": 0.15934356892723217, "cores": 1, "workers": []}');
CREATE TABLE deliveries (
	campaign_id INTEGER NOT NULL, 
	kind VARCHAR NOT NULL, 
	budget DOUBLE NOT NULL, 
	runs INTEGER NOT NULL, 
	document JSON NOT NULL, 
	arrays BLOB, 
	PRIMARY KEY (campaign_id, kind, budget), 
	FOREIGN KEY(campaign_id) REFERENCES campaigns (id) ON DELETE CASCADE
);
INSERT INTO "deliveries" VALUES(1,'coverage on 1',0.2,31,'{"schedule": {"budget": 0.2, "slices": [{"strategy": {"name": "mode=a", "options": {"mode": "a"}, "origin": "given"}, "seconds": 0.2, "gain": null, "extrapolated": true}], "portfolio": "default", "cores": 1}, "learned": false, "soundness": {"banned": [{"strategy": "mode=liar", "reason": "answered Theorem on the bundled satisfiable problem equality.p"}], "conflicts": []}, "per_problem": false, "longest_limits": {"mode=a": 0.08}}',NULL);
INSERT INTO "deliveries" VALUES(1,'selector on 1',0.2,31,'{}',NULL);
INSERT INTO "deliveries" VALUES(1,'coverage on 1',2.0,31,'{"schedule": {"budget": 2.0, "slices": [{"strategy": {"name": "mode=a", "options": {"mode": "a"}, "origin": "given"}, "seconds": 2.0, "gain": null, "extrapolated": true}], "portfolio": "default", "cores": 1}, "learned": false, "soundness": {"banned": [{"strategy": "mode=liar", "reason": "answered Theorem on the bundled satisfiable problem equality.p"}], "conflicts": []}, "per_problem": false, "longest_limits": {"mode=a": 0.08}}',NULL);
CREATE TABLE problems (
	campaign_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	name VARCHAR NOT NULL, 
	family VARCHAR NOT NULL, 
	held_out BOOLEAN NOT NULL, 
	features JSON NOT NULL, 
	path VARCHAR, 
	digest VARCHAR, 
	expected VARCHAR, 
	refusal VARCHAR, shuffle INTEGER DEFAULT '0' NOT NULL, 
	PRIMARY KEY (campaign_id, position), 
	FOREIGN KEY(campaign_id) REFERENCES campaigns (id) ON DELETE CASCADE
);
INSERT INTO "problems" VALUES(1,0,'p000.p','p000.p',0,'[1, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 1, 1, 1, 0, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0, 1.0]','{folder}/problems/p000.p','01cd8125d82479dfd2b8400a90691999c5ffe2cca5ccc6422a9836f490e966b8',NULL,NULL,0);
INSERT INTO "problems" VALUES(1,1,'p001.p','p001.p',0,'[1, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 1, 1, 1, 0, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0, 1.0]','{folder}/problems/p001.p','c5f709f978e9362a06f9f3456f0b31ba34b6b67e087bb8d4af0b97982db430a4',NULL,NULL,0);
INSERT INTO "problems" VALUES(1,2,'p003.p','p003.p',0,'[1, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 1, 1, 1, 0, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0, 1.0]','{folder}/problems/p003.p','404f26060098f7891d77e3e9b58e242720a8fcf024852d7237856b394a24d050',NULL,NULL,0);
INSERT INTO "problems" VALUES(1,3,'p004.p','p004.p',0,'[1, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 1, 1, 1, 0, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0, 1.0]','{folder}/problems/p004.p','8f7b6d7fbc480afb18649cbfdb146928bd6e1eb21c2d26ecd85ec3b614c85bc4',NULL,NULL,0);
INSERT INTO "problems" VALUES(1,4,'p005.p','p005.p',0,'[1, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 1, 1, 1, 0, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0, 1.0]','{folder}/problems/p005.p','f3a44cdc25f89b4c1263e17cb020dc122891f4aa1d4811e5c71e12d8021e045a',NULL,NULL,0);
INSERT INTO "problems" VALUES(1,5,'p007.p','p007.p',0,'[1, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 1, 1, 1, 0, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0, 1.0]','{folder}/problems/p007.p','4f7d3bd7a9b0508abbba9d26eec704a81db33da53e8bfe614daacbc66cb9ce48',NULL,NULL,0);
INSERT INTO "problems" VALUES(1,6,'p002.p','p002.p',1,'[1, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 1, 1, 1, 0, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0, 1.0]','{folder}/problems/p002.p','9df0d6b00f7f708438ef27967315e8ab6691096104c6ae4f880ab8d09ad1aab4',NULL,NULL,0);
INSERT INTO "problems" VALUES(1,7,'p006.p','p006.p',1,'[1, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 1, 1, 1, 0, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0, 1.0]','{folder}/problems/p006.p','d6551c4e68feadaf9918330cbdd20bf26b4ccceb0a8068adabbaca6bb443d70c',NULL,NULL,0);
CREATE TABLE runs (
	campaign_id INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	problem INTEGER NOT NULL, 
	strategy INTEGER NOT NULL, 
	status VARCHAR NOT NULL, 
	seconds DOUBLE NOT NULL, 
	time_limit DOUBLE NOT NULL, 
	detail VARCHAR NOT NULL, 
	reused BOOLEAN NOT NULL, raw_seconds DOUBLE, host VARCHAR, 
	PRIMARY KEY (campaign_id, number), 
	FOREIGN KEY(campaign_id) REFERENCES campaigns (id) ON DELETE CASCADE
)
 WITHOUT ROWID

;
INSERT INTO "runs" VALUES(1,0,3,1,'timeout',2.25189999999999973523e-02,0.02,'',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,1,3,0,'proved',2.7050000000000025413e-03,0.02,'Theorem',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,2,3,2,'proved',9.69000000000001110445e-04,0.02,'Theorem',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,3,2,1,'proved',2.69099999999999894839e-03,0.02,'Theorem',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,4,2,2,'proved',1.01199999999999901145e-03,0.02,'Theorem',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,5,2,0,'timeout',2.3398999999999996191e-02,0.02,'',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,6,5,1,'proved',2.48600000000000209698e-03,0.02,'Theorem',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,7,5,0,'timeout',2.23879999999999912407e-02,0.02,'',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,8,5,2,'proved',9.65999999999994640731e-04,0.02,'Theorem',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,9,4,2,'proved',9.21000000000005147882e-04,0.02,'Theorem',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,10,4,1,'proved',2.49500000000001109778e-03,0.02,'Theorem',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,11,4,0,'timeout',2.22819999999999962536e-02,0.02,'',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,12,0,2,'proved',1.00200000000000288835e-03,0.02,'Theorem',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,13,1,2,'proved',8.71999999999997776889e-04,0.02,'Theorem',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,14,3,1,'timeout',0.041712,0.04,'',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,15,2,0,'timeout',4.17560000000000153264e-02,0.04,'',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,16,3,1,'timeout',8.22000000000000091704e-02,0.08,'',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,17,2,0,'timeout',0.081961,0.08,'',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,18,0,0,'proved',2.39299999999997847766e-03,0.02,'Theorem',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,19,4,0,'timeout',4.13799999999999446043e-02,0.04,'',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,20,5,0,'timeout',4.22820000000000140172e-02,0.04,'',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,21,4,0,'timeout',0.082229,0.08,'',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,22,1,0,'timeout',2.14599999999999790922e-02,0.02,'',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,23,5,0,'timeout',0.081874,0.08,'',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,24,0,1,'timeout',1.6895000000000021112e-02,0.01,'',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,25,0,1,'timeout',2.20860000000000500364e-02,0.02,'',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,26,0,1,'timeout',4.20280000000000097948e-02,0.04,'',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,27,1,1,'proved',2.03999999999998626876e-03,0.2,'Theorem',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,28,1,0,'timeout',4.14899999999999713473e-02,0.04,'',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,29,0,1,'timeout',8.16279999999999783533e-02,0.08,'',0,NULL,NULL);
INSERT INTO "runs" VALUES(1,30,1,0,'timeout',8.18050000000000165911e-02,0.08,'',0,NULL,NULL);
CREATE TABLE strategies (
	campaign_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	name VARCHAR NOT NULL, 
	options JSON NOT NULL, 
	origin VARCHAR NOT NULL, 
	checked BOOLEAN NOT NULL, 
	fault VARCHAR, 
	PRIMARY KEY (campaign_id, position), 
	FOREIGN KEY(campaign_id) REFERENCES campaigns (id) ON DELETE CASCADE
);
INSERT INTO "strategies" VALUES(1,0,'mode=a','{"mode": "a"}','given',1,NULL);
INSERT INTO "strategies" VALUES(1,1,'mode=b','{"mode": "b"}','given',1,NULL);
INSERT INTO "strategies" VALUES(1,2,'mode=liar','{"mode": "liar"}','given',1,'answered Theorem on the bundled satisfiable problem equality.p');
CREATE TABLE tallies (
	campaign_id INTEGER NOT NULL, 
	reused BOOLEAN NOT NULL, 
	status VARCHAR NOT NULL, 
	runs INTEGER NOT NULL, 
	seconds DOUBLE NOT NULL, 
	PRIMARY KEY (campaign_id, reused, status), 
	FOREIGN KEY(campaign_id) REFERENCES campaigns (id) ON DELETE CASCADE
);
INSERT INTO "tallies" VALUES(1,0,'timeout',19,8.93374000000000223487e-01);
INSERT INTO "tallies" VALUES(1,0,'proved',12,2.05519999999999800066e-02);
COMMIT;
