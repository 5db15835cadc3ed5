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
      - data/curated/exclusions
      - src/kneeoa/sources
      - src/kneeoa/imagefiles
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - data/tables
      - data/tables.provenance.json

  landmarks:
    desc: Train the landmark network on the snapshot's annotations, or take ready weights.
    cmd: PYTHONPATH=src python -m kneeoa stage landmarks
    meta: {module: kneeoa.networks.train_landmarks}
    params: [base, snapshots.primary, splits, landmarks]
    deps:
      - data/snapshots/${snapshots.primary}
      - data/tables
      - weights
      - src/kneeoa/networks/train_landmarks.py
      - src/kneeoa/networks/adopt.py
      - src/kneeoa/networks/exposure.py
      - src/kneeoa/networks/landmarks.py
      - src/kneeoa/networks/stored.py
      - src/kneeoa/networks/weights/landmarks.safetensors
      - src/kneeoa/result.py
      - src/kneeoa/plots/contours.py
      - src/kneeoa/plots/flow.py
      - src/kneeoa/plots/style.py
      - src/kneeoa/learning
      - src/kneeoa/imaging
      - src/kneeoa/cohorts/attrition.py
      - src/kneeoa/cohorts/baseline.py
      - src/kneeoa/cohorts/development.py
      - src/kneeoa/cohorts/splits.py
      - src/kneeoa/stats/bootstrap.py
      - src/kneeoa/stats/curves.py
      - src/kneeoa/stats/subgroups.py
      - src/kneeoa/sources/locate.py
      - src/kneeoa/sources/snapshot.py
      - src/kneeoa/imagefiles
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - models/landmarks
      - models/landmarks.provenance.json
      - reports/figures/landmarks
      - reports/tables/landmarks: {cache: false}
      - reports/results/landmarks/result.json: {cache: false}
      - reports/metrics/landmarks.provenance.json: {cache: false}
      - reports/curves/landmarks.csv: {cache: false}
    metrics:
      - reports/metrics/landmarks.json: {cache: false}

  finder:
    desc: Train the knee finder on composed scenes, or take ready weights.
    cmd: PYTHONPATH=src python -m kneeoa stage finder
    meta: {module: kneeoa.networks.train_finder}
    params: [base, snapshots.primary, splits, finder]
    deps:
      - data/snapshots/${snapshots.primary}
      - data/tables
      - models/landmarks
      - weights
      - src/kneeoa/networks/train_finder.py
      - src/kneeoa/networks/adopt.py
      - src/kneeoa/networks/exposure.py
      - src/kneeoa/networks/finder.py
      - src/kneeoa/networks/landmarks.py
      - src/kneeoa/networks/scenes.py
      - src/kneeoa/networks/stored.py
      - src/kneeoa/networks/weights/finder.safetensors
      - src/kneeoa/result.py
      - src/kneeoa/plots/flow.py
      - src/kneeoa/plots/style.py
      - src/kneeoa/learning
      - src/kneeoa/imaging
      - src/kneeoa/cohorts/attrition.py
      - src/kneeoa/cohorts/baseline.py
      - src/kneeoa/cohorts/development.py
      - src/kneeoa/cohorts/splits.py
      - src/kneeoa/stats/bootstrap.py
      - src/kneeoa/stats/curves.py
      - src/kneeoa/stats/subgroups.py
      - src/kneeoa/sources/locate.py
      - src/kneeoa/sources/snapshot.py
      - src/kneeoa/imagefiles
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - models/finder
      - models/finder.provenance.json
      - reports/figures/finder
      - reports/tables/finder: {cache: false}
      - reports/results/finder/result.json: {cache: false}
      - reports/metrics/finder.provenance.json: {cache: false}
      - reports/curves/finder.csv: {cache: false}
    metrics:
      - reports/metrics/finder.json: {cache: false}

  locate:
    desc: Find each baseline knee that came without a box or a crop.
    cmd: PYTHONPATH=src python -m kneeoa stage locate
    meta: {module: kneeoa.networks.locate}
    params: [snapshots.primary, snapshots.external]
    deps:
      - data/snapshots/${snapshots.primary}
      - data/snapshots/${snapshots.external}
      - data/tables
      - models/finder
      - src/kneeoa/networks/locate.py
      - src/kneeoa/networks/exposure.py
      - src/kneeoa/networks/finder.py
      - src/kneeoa/networks/scenes.py
      - src/kneeoa/networks/stored.py
      - src/kneeoa/learning/saved.py
      - src/kneeoa/learning/task.py
      - src/kneeoa/imaging/crops.py
      - src/kneeoa/imaging/reading.py
      - src/kneeoa/imaging/views.py
      - src/kneeoa/cohorts/attrition.py
      - src/kneeoa/cohorts/baseline.py
      - src/kneeoa/sources/locate.py
      - src/kneeoa/sources/snapshot.py
      - src/kneeoa/imagefiles
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - data/located
      - data/located.provenance.json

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
      - data/located
      - data/cohorts/tkr
      - src/kneeoa/studies/tkr/prepare.py
      - src/kneeoa/plots/gallery.py
      - src/kneeoa/imaging/crops.py
      - src/kneeoa/imaging/prepare.py
      - src/kneeoa/imaging/reading.py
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
      - reports/curves/tkr_pretrain.csv: {cache: false}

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
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - models/tkr
      - models/tkr.provenance.json
      - data/predictions/tkr
      - reports/curves/tkr_train.csv: {cache: false}

  tkr_evaluate:
    desc: Score the networks and the comparators, and make the tables and figures.
    cmd: PYTHONPATH=src python -m kneeoa stage tkr_evaluate
    meta: {module: kneeoa.studies.tkr.evaluate}
    params: [base, tkr.evaluate]
    deps:
      - data/tables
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
      - src/kneeoa/result.py
      - src/kneeoa/plots
      - src/kneeoa/cohorts/definitions.py
      - src/kneeoa/stats
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - reports/figures/tkr
      - reports/tables/tkr: {cache: false}
      - reports/results/tkr/result.json: {cache: false}
      - reports/metrics/tkr.provenance.json: {cache: false}
    metrics:
      - reports/metrics/tkr.json: {cache: false}

  shape_cohort:
    desc: Choose the graded knees, split them by person, and check the cohort.
    cmd: PYTHONPATH=src python -m kneeoa stage shape_cohort
    meta: {module: kneeoa.studies.shape.cohort}
    params: [base, studies.shape, splits]
    deps:
      - data/tables
      - src/kneeoa/studies/shape/cohort.py
      - src/kneeoa/cohorts
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - data/cohorts/shape
      - data/cohorts/shape.provenance.json

  shape_prepare:
    desc: Find each knee's contours, level it, and cut its patches.
    cmd: PYTHONPATH=src python -m kneeoa stage shape_prepare
    meta: {module: kneeoa.studies.shape.prepare}
    params: [snapshots.primary, snapshots.external, shape.prepare]
    deps:
      - data/snapshots/${snapshots.primary}
      - data/snapshots/${snapshots.external}
      - data/tables
      - data/located
      - data/cohorts/shape
      - models/landmarks
      - src/kneeoa/studies/shape/prepare.py
      - src/kneeoa/studies/shape/patches.py
      - src/kneeoa/studies/shape/settings.py
      - src/kneeoa/networks/exposure.py
      - src/kneeoa/networks/landmarks.py
      - src/kneeoa/networks/measuring.py
      - src/kneeoa/networks/stored.py
      - src/kneeoa/plots/gallery.py
      - src/kneeoa/learning
      - src/kneeoa/imaging
      - src/kneeoa/sources/locate.py
      - src/kneeoa/sources/snapshot.py
      - src/kneeoa/imagefiles
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - data/prepared/shape
      - data/prepared/shape.provenance.json

  shape_train:
    desc: Fit the networks and the classical baselines, and score each test set once.
    cmd: PYTHONPATH=src python -m kneeoa stage shape_train
    meta: {module: kneeoa.studies.shape.train}
    params: [base, shape.networks, shape.train, shape.train_joint]
    deps:
      - data/prepared/shape
      - src/kneeoa/studies/shape/train.py
      - src/kneeoa/studies/shape/baselines.py
      - src/kneeoa/studies/shape/networks.py
      - src/kneeoa/studies/shape/patches.py
      - src/kneeoa/studies/shape/sensitivity.py
      - src/kneeoa/studies/shape/settings.py
      - src/kneeoa/learning
      - src/kneeoa/imaging
      - src/kneeoa/cohorts/development.py
      - src/kneeoa/cohorts/splits.py
      - src/kneeoa/stats/discrimination.py
      - src/kneeoa/sources/locate.py
      - src/kneeoa/sources/snapshot.py
      - src/kneeoa/imagefiles
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - models/shape
      - models/shape.provenance.json
      - data/predictions/shape
      - reports/curves/shape_train.csv: {cache: false}

  shape_evaluate:
    desc: Make the tables and figures.
    cmd: PYTHONPATH=src python -m kneeoa stage shape_evaluate
    meta: {module: kneeoa.studies.shape.evaluate}
    params: [base, shape.evaluate]
    deps:
      - data/tables
      - data/cohorts/shape
      - data/prepared/shape
      - data/predictions/shape
      - src/kneeoa/studies/shape/evaluate.py
      - src/kneeoa/studies/shape/figures.py
      - src/kneeoa/studies/shape/methods.py
      - src/kneeoa/studies/shape/patches.py
      - src/kneeoa/studies/shape/settings.py
      - src/kneeoa/result.py
      - src/kneeoa/plots
      - src/kneeoa/learning/settings.py
      - src/kneeoa/imaging
      - src/kneeoa/cohorts/development.py
      - src/kneeoa/cohorts/splits.py
      - src/kneeoa/stats
      - src/kneeoa/sources/locate.py
      - src/kneeoa/sources/snapshot.py
      - src/kneeoa/imagefiles
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - reports/figures/shape
      - reports/tables/shape: {cache: false}
      - reports/results/shape/result.json: {cache: false}
      - reports/metrics/shape.provenance.json: {cache: false}
    metrics:
      - reports/metrics/shape.json: {cache: false}

  grader:
    desc: Train the KL grader and score replacement out of fold, or take ready weights.
    cmd: PYTHONPATH=src python -m kneeoa stage grader
    meta: {module: kneeoa.networks.train_grader}
    params: [base, snapshots.primary, splits, grader]
    deps:
      - data/snapshots/${snapshots.primary}
      - data/tables
      - data/located
      - models/landmarks
      - weights
      - src/kneeoa/networks/train_grader.py
      - src/kneeoa/networks/adopt.py
      - src/kneeoa/networks/exposure.py
      - src/kneeoa/networks/grader.py
      - src/kneeoa/networks/grader_scores.py
      - src/kneeoa/networks/landmarks.py
      - src/kneeoa/networks/measuring.py
      - src/kneeoa/networks/replacement.py
      - src/kneeoa/networks/stored.py
      - src/kneeoa/networks/weights
      - src/kneeoa/result.py
      - src/kneeoa/plots
      - src/kneeoa/learning
      - src/kneeoa/imaging
      - src/kneeoa/cohorts
      - src/kneeoa/stats
      - src/kneeoa/sources/locate.py
      - src/kneeoa/sources/snapshot.py
      - src/kneeoa/imagefiles
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - models/grader
      - models/grader.provenance.json
      - data/predictions/grader
      - reports/figures/grader
      - reports/tables/grader: {cache: false}
      - reports/results/grader/result.json: {cache: false}
      - reports/metrics/grader.provenance.json: {cache: false}
      - reports/curves/grader.csv: {cache: false}
    metrics:
      - reports/metrics/grader.json: {cache: false}

plots:
  - reports/tables/tkr/curve_roc_main.csv: {x: false_positive_rate, y: sensitivity, title: "tkr: ROC"}
  - reports/tables/tkr/curve_calibration.csv: {x: predicted, y: observed, title: "tkr: calibration"}
  - reports/tables/shape/curve_roc_main.csv: {x: false_positive_rate, y: sensitivity, title: "shape: ROC"}
  - reports/tables/shape/curve_calibration.csv: {x: predicted, y: observed, title: "shape: calibration"}
  - reports/tables/grader/curve_roc_main.csv: {x: false_positive_rate, y: sensitivity, title: "grader: ROC"}
  - reports/tables/grader/curve_calibration.csv: {x: predicted, y: observed, title: "grader: calibration"}
  - reports/curves/landmarks.csv: {x: epoch, y: validation_loss, title: "landmarks: loss"}
  - reports/curves/finder.csv: {x: epoch, y: validation_loss, title: "finder: loss"}
  - reports/curves/tkr_pretrain.csv: {x: epoch, y: validation_loss, title: "tkr_pretrain: loss"}
  - reports/curves/tkr_train.csv: {x: epoch, y: validation_loss, title: "tkr_train: loss"}
  - reports/curves/shape_train.csv: {x: epoch, y: validation_loss, title: "shape_train: loss"}
  - reports/curves/grader.csv: {x: epoch, y: validation_loss, title: "grader: loss"}
