"""Small ASlib scenarios for the tests."""

from support import write

DESCRIPTION = """performance_measures: runtime
performance_type: [runtime]
algorithm_cutoff_time: 10
default_steps: [base]
feature_steps:
\tbase: {provides: [size]}
\textra: {provides: [secret], requires: [base]}
"""
STATUS = "{ok,timeout,memout,not_applicable,crash,other}"


def arff(path, rows, **attributes):
    head = "".join(f"@attribute {name} {kind}\n" for name, kind in attributes.items())
    write(path, f"@relation r\n{head}@data\n" + "\n".join(rows) + "\n")


def small_aslib(folder, runs):
    """Writes a scenario with these rows of `algorithm_runs.arff`. Neither of its instances has a usable feature."""
    key = {"instance_id": "string", "repetition": "numeric"}
    write(folder / "description.txt", DESCRIPTION)
    arff(folder / "algorithm_runs.arff", runs, **key, algorithm="string", runtime="numeric", runstatus=STATUS)
    arff(folder / "feature_values.arff", ["'a,1.p',1,?,1", "b.p,1,-512,2"], **key, size="numeric", secret="numeric")
    arff(folder / "feature_runstatus.arff", ["'a,1.p',1,ok", "b.p,1,crash"], **key, base="{ok,crash}")
    arff(folder / "cv.arff", ["'a,1.p',1,1"], **key, fold="numeric")
    return folder
