# A stage is handed only the params and paths listed here, and `meta.module` names its code.
# tests/test_pipeline_contract.py holds each list against what the stage really imports and reads.
stages:
  phantom:
    desc: Simulate an OAI and a MOST download with known truth, and register them as snapshots.
    cmd: PYTHONPATH=src python -m kneeoa stage phantom
    meta: {module: kneeoa.sources.simulated}
    params: [phantom]
    deps:
      - src/kneeoa/sources
      - src/kneeoa/phantom
      - src/kneeoa/imagefiles
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - data/downloads
      - data/snapshots/phantom
      - data/snapshots/phantom-most

  tables:
    desc: Verify the snapshots, turn them into the canonical tables, and check those.
    cmd: PYTHONPATH=src python -m kneeoa stage tables
    meta: {module: kneeoa.sources.ingest}
    params: [snapshots, tables]
    deps:
      - data/snapshots/${snapshots.primary}
      - data/snapshots/${snapshots.external}
      - data/snapshots/${snapshots.target}
      - src/kneeoa/sources
      - src/kneeoa/imagefiles
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - data/tables
      - data/tables.provenance.json

  tkr_cohort:
    desc: Match cases to controls, split by pair, and check the cohort.
    cmd: PYTHONPATH=src python -m kneeoa stage tkr_cohort
    meta: {module: kneeoa.studies.tkr.cohort}
    params: [base, studies.tkr, tkr.cohort]
    deps:
      - data/tables
      - src/kneeoa/studies/tkr/cohort.py
      - src/kneeoa/studies/tkr/eligibility.py
      - src/kneeoa/studies/tkr/settings.py
      - src/kneeoa/studies/tkr/suites.py
      - src/kneeoa/cohorts
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - data/cohorts/tkr
      - data/cohorts/tkr.provenance.json

  tkr_prepare:
    desc: Cut each knee from its baseline radiograph.
    cmd: PYTHONPATH=src python -m kneeoa stage tkr_prepare
    meta: {module: kneeoa.studies.tkr.prepare}
    params: [snapshots.primary, snapshots.external, tkr.prepare]
    deps:
      - data/snapshots/${snapshots.primary}
      - data/snapshots/${snapshots.external}
      - data/tables
      - data/cohorts/tkr
      - src/kneeoa/studies/tkr/prepare.py
      - src/kneeoa/imaging
      - src/kneeoa/sources/locate.py
      - src/kneeoa/sources/snapshot.py
      - src/kneeoa/imagefiles
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - data/prepared/tkr
      - data/prepared/tkr.provenance.json

  tkr_pretrain:
    desc: Learn the KL grade from people outside the cohort.
    cmd: PYTHONPATH=src python -m kneeoa stage tkr_pretrain
    meta: {module: kneeoa.studies.tkr.pretrain}
    params: [base, tkr.backbone, tkr.input, tkr.variants.dl_kl_mt, tkr.pretrain]
    deps:
      - data/prepared/tkr
      - src/kneeoa/studies/tkr/pretrain.py
      - src/kneeoa/studies/tkr/network.py
      - src/kneeoa/studies/tkr/settings.py
      - src/kneeoa/learning
      - src/kneeoa/runtime
    outs:
      - models/tkr_grader
      - models/tkr_grader.provenance.json

  tkr_train:
    desc: Train each variant under nested cross-validation, and predict unseen knees.
    cmd: PYTHONPATH=src python -m kneeoa stage tkr_train
    meta: {module: kneeoa.studies.tkr.train}
    params: [base, tkr.backbone, tkr.input, tkr.variants, tkr.train, tkr.finetune]
    deps:
      - data/cohorts/tkr
      - data/prepared/tkr
      - models/tkr_grader
      - src/kneeoa/studies/tkr/train.py
      - src/kneeoa/studies/tkr/network.py
      - src/kneeoa/studies/tkr/settings.py
      - src/kneeoa/learning
      - src/kneeoa/tables/schema.py
      - src/kneeoa/runtime
    outs:
      - models/tkr
      - models/tkr.provenance.json
      - data/predictions/tkr

  tkr_evaluate:
    desc: Score the networks and the comparators, and make the tables and figures.
    cmd: PYTHONPATH=src python -m kneeoa stage tkr_evaluate
    meta: {module: kneeoa.studies.tkr.evaluate}
    params: [base, tkr.evaluate]
    deps:
      - data/cohorts/tkr
      - data/prepared/tkr
      - data/predictions/tkr
      - src/kneeoa/studies/tkr/evaluate.py
      - src/kneeoa/studies/tkr/descriptives.py
      - src/kneeoa/studies/tkr/figures.py
      - src/kneeoa/studies/tkr/methods.py
      - src/kneeoa/studies/tkr/odds.py
      - src/kneeoa/studies/tkr/performance.py
      - src/kneeoa/studies/tkr/scores.py
      - src/kneeoa/studies/tkr/settings.py
      - src/kneeoa/studies/result.py
      - src/kneeoa/plots
      - src/kneeoa/cohorts/definitions.py
      - src/kneeoa/stats
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - reports/figures/tkr
      - reports/tables/tkr: {cache: false}
      - reports/metrics/tkr.provenance.json: {cache: false}
    metrics:
      - reports/metrics/tkr.json: {cache: false}
