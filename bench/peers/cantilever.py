"""Designs the cantilever beam with Dakota's reliability methods: cantilever.py DAKOTA.

The beam is a black box to Dakota, as it is to Sonde, so its gradients are finite differences.
It prints one JSON line for each method.
"""
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

# Each constraint is the value that a margin exceeds with probability 0.00135, which must not be above 0.
DECK = """
environment method_pointer 'outer'
method id_method 'outer' model_pointer 'nested' {optimiser} convergence_tolerance 1e-4
model id_model 'nested' nested variables_pointer 'design' responses_pointer 'goals' sub_method_pointer 'inner'
  primary_response_mapping 1 0 0 0 0 0 0 0
  secondary_response_mapping 0 0 0 0 1 0 0 0  0 0 0 0 0 0 0 1
variables id_variables 'design' continuous_design 2 descriptors 'w' 't'
  initial_point 2.5 2.5 lower_bounds 1 1 upper_bounds 4 4
responses id_responses 'goals' objective_functions 1 nonlinear_inequality_constraints 2 analytic_gradients no_hessians
method id_method 'inner' model_pointer 'beam' local_reliability {search}
  num_probability_levels 0 1 1 probability_levels 0.00135 0.00135 distribution complementary
model id_model 'beam' single variables_pointer 'all' responses_pointer 'outputs'
variables id_variables 'all' continuous_design 2 descriptors 'w' 't'
  normal_uncertain 4 descriptors 'R' 'E' 'X' 'Y' means 4e4 2.9e7 500 1000 std_deviations 2e3 1.45e6 100 100
interface direct analysis_drivers 'cantilever'
responses id_responses 'outputs' response_functions 3 numerical_gradients interval_type forward fd_step_size 1e-6 no_hessians
"""
SEARCHES = {"mean value": "", "AMV+": "mpp_search x_taylor_mpp nip", "FORM": "mpp_search no_approx nip"}


def main(dakota: str) -> None:
    for optimiser in ("conmin_mfd", "optpp_q_newton"):
        for name, search in SEARCHES.items():
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "beam.in").write_text(DECK.format(optimiser=optimiser, search=search))
                printed = subprocess.run([dakota, "beam.in"], cwd=folder, capture_output=True, text=True, check=True).stdout
            runs = re.findall(r"Function evaluation summary.*\((\d+) new", printed)[-1]
            width, thickness = re.findall(r"Best parameters\s*=\s*(\S+) w\s*(\S+) t", printed)[-1]
            print(json.dumps({"method": f"{optimiser} on {name}", "runs": int(runs), "width": float(width), "thickness": float(thickness)}))


if __name__ == "__main__":
    main(sys.argv[1])
