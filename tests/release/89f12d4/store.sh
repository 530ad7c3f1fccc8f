#!/usr/bin/env bash
# freeze.py runs this in stored/, so that the release itself writes a sample of each version of each stored format.
set -euo pipefail
pendulum=../../../../examples/pendulum
earlier=../../../data/formats
angles=(--observation 'cos(theta),sin(theta),theta_dot')

for format in 1 2; do
  for ending in lp lpb; do lpcheck convert "$earlier/program-$format.lp" -o "program-$format.$ending"; done
done
lpcheck extract $pendulum/train.csv --state theta,theta_dot --neurons 'z*' --coverage 0.9 -o calibrated.lp
lpcheck check calibrated.lp --trace $pendulum/test.csv --format json >calibrated.json
lpcheck distill $pendulum/policy.onnx --env pendulum --leaves 4 --rounds 1 --episodes 2 -o distilled.lp
lpcheck verify $pendulum/requirements.lp --policy $pendulum/policy.onnx --proofs proofs-1.jsonl || (($? == 1))

# A policy is written in the oldest format that holds its operators. Each trace is what its policy did.
lpcheck train --env pendulum --arch gru --steps 1 --episodes 1 --features 0 --inter 4 --hidden 3 -o policy-1.policy
for format in 2 3; do
  lpcheck record "$earlier/policy-$format.policy" --sample 200 --box -1:1 -o samples.csv
  lpcheck repair "$earlier/policy-$format.policy" --trace samples.csv --max-conflict-rate 1 \
    -o "policy-$format.policy" || (($? == 1))
  lpcheck record "policy-$format.policy" --trace "$earlier/policy-$format.csv" -o "policy-$format.csv"
done
head -n 11 $pendulum/test.csv | lpcheck record policy-1.policy --trace - -o policy-1.csv
head -n 11 $pendulum/test.csv | lpcheck record distilled.lp --trace - -o distilled.csv
rm samples.csv

# A log in which the angle's sensor has drifted, and the pendulum falls.
lpcheck record $pendulum/policy.onnx --trace $pendulum/test.csv --where 'episode < 5 and step < 40' \
  --observation 'cos(theta-0.5),sin(theta-0.5),theta_dot' -o - |
  awk 'NR == 1 { print $0 ",fell"; next } { print $0 "," (NR % 40 == 0) }' >biased.csv

# Baselines, which are JSON results.
lpcheck check ../../inputs/pendulum.lp --trace $pendulum/test.csv --format json >baseline-check.json
lpcheck metrics ../../inputs/pendulum.lp --trace $pendulum/test.csv --format json >baseline-metrics.json
keep_check_of_run() {
  lpcheck run $pendulum/policy.onnx -o results "${@:2}"
  mv results/check.json "$1" && rm -r results
}
keep_check_of_run baseline-run-env.json --env pendulum --episodes 4
keep_check_of_run baseline-run.json --trace $pendulum/test.csv "${angles[@]}"
keep_check_of_run baseline-run-where.json --trace $pendulum/test.csv "${angles[@]}" --where 'step >= 20'

# A project, without its inputs.
mkdir project && cd project
cp ../$pendulum/{policy.onnx,test.csv,requirements.lp} .
lpcheck init --policy policy.onnx --trace test.csv "${angles[@]}" --requirements requirements.lp --ci none
rm policy.onnx test.csv requirements.lp
