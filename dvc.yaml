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
      - src/kneeoa/imaging/alignment.py
      - src/kneeoa/imaging/crops.py
      - src/kneeoa/imaging/joint.py
      - src/kneeoa/imaging/prepare.py
      - src/kneeoa/imaging/reading.py
      - src/kneeoa/imaging/views.py
      - src/kneeoa/imaging/windows.py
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
      - src/kneeoa/imaging/alignment.py
      - src/kneeoa/imaging/crops.py
      - src/kneeoa/imaging/joint.py
      - src/kneeoa/imaging/prepare.py
      - src/kneeoa/imaging/reading.py
      - src/kneeoa/imaging/views.py
      - src/kneeoa/imaging/windows.py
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
      - src/kneeoa/learning/migrations.py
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
      - src/kneeoa/plots/classification.py
      - src/kneeoa/plots/flow.py
      - src/kneeoa/plots/style.py
      - src/kneeoa/plots/zombie.py
      - src/kneeoa/cohorts/definitions.py
      - src/kneeoa/stats
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - reports/figures/tkr
      - reports/tables/tkr: {cache: false}
      - reports/results/tkr/result.json: {cache: false}
      - reports/metrics/tkr.provenance.json: {cache: false}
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
      - src/kneeoa/imaging/alignment.py
      - src/kneeoa/imaging/crops.py
      - src/kneeoa/imaging/joint.py
      - src/kneeoa/imaging/prepare.py
      - src/kneeoa/imaging/reading.py
      - src/kneeoa/imaging/views.py
      - src/kneeoa/imaging/windows.py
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
      - src/kneeoa/imaging/alignment.py
      - src/kneeoa/imaging/crops.py
      - src/kneeoa/imaging/joint.py
      - src/kneeoa/imaging/prepare.py
      - src/kneeoa/imaging/reading.py
      - src/kneeoa/imaging/windows.py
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
      - src/kneeoa/plots/classification.py
      - src/kneeoa/plots/contours.py
      - src/kneeoa/plots/flow.py
      - src/kneeoa/plots/style.py
      - src/kneeoa/learning/settings.py
      - src/kneeoa/imaging/alignment.py
      - src/kneeoa/imaging/crops.py
      - src/kneeoa/imaging/joint.py
      - src/kneeoa/imaging/prepare.py
      - src/kneeoa/imaging/reading.py
      - src/kneeoa/imaging/windows.py
      - src/kneeoa/cohorts/development.py
      - src/kneeoa/cohorts/splits.py
      - src/kneeoa/stats/bootstrap.py
      - src/kneeoa/stats/curves.py
      - src/kneeoa/stats/discrimination.py
      - src/kneeoa/stats/subgroups.py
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
      - reports/metrics/shape.json: {cache: false}

  prognosis:
    desc: Train the grader's first network, and score replacement out of fold.
    cmd: PYTHONPATH=src python -m kneeoa stage prognosis
    meta: {module: kneeoa.networks.train_prognosis}
    params: [base, snapshots.primary, splits, grader]
    deps:
      - data/snapshots/${snapshots.primary}
      - data/tables
      - data/located
      - models/landmarks
      - src/kneeoa/networks/train_prognosis.py
      - src/kneeoa/networks/calibration.py
      - src/kneeoa/networks/exposure.py
      - src/kneeoa/networks/graded_knees.py
      - src/kneeoa/networks/grader.py
      - src/kneeoa/networks/landmarks.py
      - src/kneeoa/networks/measuring.py
      - src/kneeoa/networks/replacement.py
      - src/kneeoa/networks/stored.py
      - src/kneeoa/networks/strip.py
      - src/kneeoa/plots/gallery.py
      - src/kneeoa/learning
      - src/kneeoa/imaging/alignment.py
      - src/kneeoa/imaging/crops.py
      - src/kneeoa/imaging/joint.py
      - src/kneeoa/imaging/prepare.py
      - src/kneeoa/imaging/reading.py
      - src/kneeoa/imaging/views.py
      - src/kneeoa/imaging/windows.py
      - src/kneeoa/cohorts
      - src/kneeoa/sources/locate.py
      - src/kneeoa/sources/snapshot.py
      - src/kneeoa/imagefiles
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - models/prognosis
      - models/prognosis.provenance.json
      - data/predictions/prognosis
      - reports/curves/prognosis.csv: {cache: false}

  grader:
    desc: Train the KL grader's other networks and test them together, or take ready weights.
    cmd: PYTHONPATH=src python -m kneeoa stage grader
    meta: {module: kneeoa.networks.train_grader}
    params: [base, snapshots.primary, splits, grader, ensemble]
    deps:
      - data/snapshots/${snapshots.primary}
      - data/tables
      - data/located
      - models/landmarks
      - models/prognosis
      - weights
      - src/kneeoa/networks/train_grader.py
      - src/kneeoa/networks/adopt.py
      - src/kneeoa/networks/calibration.py
      - src/kneeoa/networks/exposure.py
      - src/kneeoa/networks/graded_knees.py
      - src/kneeoa/networks/grader.py
      - src/kneeoa/networks/grader_scores.py
      - src/kneeoa/networks/landmarks.py
      - src/kneeoa/networks/measuring.py
      - src/kneeoa/networks/stored.py
      - src/kneeoa/networks/strip.py
      - src/kneeoa/networks/weights
      - src/kneeoa/result.py
      - src/kneeoa/plots/classification.py
      - src/kneeoa/plots/flow.py
      - src/kneeoa/plots/gallery.py
      - src/kneeoa/plots/style.py
      - src/kneeoa/learning
      - src/kneeoa/imaging/alignment.py
      - src/kneeoa/imaging/crops.py
      - src/kneeoa/imaging/joint.py
      - src/kneeoa/imaging/prepare.py
      - src/kneeoa/imaging/reading.py
      - src/kneeoa/imaging/views.py
      - src/kneeoa/imaging/windows.py
      - src/kneeoa/cohorts
      - src/kneeoa/stats/agreement.py
      - src/kneeoa/stats/bootstrap.py
      - src/kneeoa/stats/curves.py
      - src/kneeoa/stats/discrimination.py
      - src/kneeoa/stats/subgroups.py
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
      - reports/metrics/grader.json: {cache: false}

  survival:
    desc: Model the time to replacement from the grader's out-of-fold scores.
    cmd: PYTHONPATH=src python -m kneeoa stage survival
    meta: {module: kneeoa.studies.survival.evaluate}
    params: [base, studies.survival, survival]
    deps:
      - data/tables
      - data/predictions/prognosis
      - src/kneeoa/studies/survival
      - src/kneeoa/result.py
      - src/kneeoa/plots/flow.py
      - src/kneeoa/plots/style.py
      - src/kneeoa/cohorts/attrition.py
      - src/kneeoa/cohorts/baseline.py
      - src/kneeoa/stats/bootstrap.py
      - src/kneeoa/stats/curves.py
      - src/kneeoa/stats/discrimination.py
      - src/kneeoa/stats/subgroups.py
      - src/kneeoa/stats/survival.py
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - reports/figures/survival
      - reports/tables/survival: {cache: false}
      - reports/results/survival/result.json: {cache: false}
      - reports/metrics/survival.provenance.json: {cache: false}
      - reports/metrics/survival.json: {cache: false}

  t2_cohort:
    desc: Choose the T2 scans, and split those with a mask by person.
    cmd: PYTHONPATH=src python -m kneeoa stage t2_cohort
    meta: {module: kneeoa.studies.t2.cohort}
    params: [base, studies.t2, t2.cohort]
    deps:
      - data/tables
      - src/kneeoa/studies/t2/cohort.py
      - src/kneeoa/studies/t2/eligibility.py
      - src/kneeoa/studies/t2/settings.py
      - src/kneeoa/cohorts
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - data/cohorts/t2
      - data/cohorts/t2.provenance.json

  t2_segment:
    desc: Carry the masks onto the T2 series, and train the segmenter.
    cmd: PYTHONPATH=src python -m kneeoa stage t2_segment
    meta: {module: kneeoa.studies.t2.segment}
    params: [base, snapshots.primary, t2.segmenter, t2.train]
    deps:
      - data/snapshots/${snapshots.primary}
      - data/tables
      - data/cohorts/t2
      - src/kneeoa/studies/t2/segment.py
      - src/kneeoa/studies/t2/masks.py
      - src/kneeoa/networks/segmenter.py
      - src/kneeoa/learning
      - src/kneeoa/imaging/mri
      - src/kneeoa/imaging/reading.py
      - src/kneeoa/cohorts/attrition.py
      - src/kneeoa/cohorts/baseline.py
      - src/kneeoa/cohorts/development.py
      - src/kneeoa/cohorts/splits.py
      - src/kneeoa/sources/locate.py
      - src/kneeoa/sources/snapshot.py
      - src/kneeoa/imagefiles
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - models/t2
      - models/t2.provenance.json
      - data/prepared/t2
      - reports/curves/t2_segment.csv: {cache: false}

  t2_measure:
    desc: Segment every scan, and fit T2 in its cartilage.
    cmd: PYTHONPATH=src python -m kneeoa stage t2_measure
    meta: {module: kneeoa.studies.t2.measure}
    params: [snapshots.primary, t2.fit]
    deps:
      - data/snapshots/${snapshots.primary}
      - data/cohorts/t2
      - data/prepared/t2
      - models/t2
      - src/kneeoa/studies/t2/measure.py
      - src/kneeoa/studies/t2/settings.py
      - src/kneeoa/networks/segmenter.py
      - src/kneeoa/plots/gallery.py
      - src/kneeoa/learning/augment.py
      - src/kneeoa/learning/devices.py
      - src/kneeoa/learning/predict.py
      - src/kneeoa/learning/migrations.py
      - src/kneeoa/learning/saved.py
      - src/kneeoa/learning/task.py
      - src/kneeoa/imaging/mri/grids.py
      - src/kneeoa/imaging/mri/structures.py
      - src/kneeoa/imaging/reading.py
      - src/kneeoa/imaging/t2
      - src/kneeoa/cohorts/development.py
      - src/kneeoa/cohorts/splits.py
      - src/kneeoa/sources/locate.py
      - src/kneeoa/sources/snapshot.py
      - src/kneeoa/imagefiles
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - data/predictions/t2
      - data/predictions/t2.provenance.json

  t2_evaluate:
    desc: Test the segmenter, and relate T2 to demographics, pain and outcomes.
    cmd: PYTHONPATH=src python -m kneeoa stage t2_evaluate
    meta: {module: kneeoa.studies.t2.evaluate}
    params: [base, t2.evaluate]
    deps:
      - data/tables
      - data/cohorts/t2
      - data/predictions/t2
      - src/kneeoa/studies/t2/evaluate.py
      - src/kneeoa/studies/t2/agreement.py
      - src/kneeoa/studies/t2/associations.py
      - src/kneeoa/studies/t2/figures.py
      - src/kneeoa/studies/t2/methods.py
      - src/kneeoa/studies/t2/prediction.py
      - src/kneeoa/studies/t2/settings.py
      - src/kneeoa/result.py
      - src/kneeoa/plots/flow.py
      - src/kneeoa/plots/gallery.py
      - src/kneeoa/plots/style.py
      - src/kneeoa/imaging/t2/outcomes.py
      - src/kneeoa/cohorts/development.py
      - src/kneeoa/cohorts/splits.py
      - src/kneeoa/stats
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - reports/figures/t2
      - reports/tables/t2: {cache: false}
      - reports/results/t2/result.json: {cache: false}
      - reports/metrics/t2.provenance.json: {cache: false}
      - reports/metrics/t2.json: {cache: false}

  phenotype_cohort:
    desc: Label the scans from MOAKS, and set the target people aside.
    cmd: PYTHONPATH=src python -m kneeoa stage phenotype_cohort
    meta: {module: kneeoa.studies.phenotype.cohort}
    params: [base, studies.phenotype, phenotype.cohort, phenotype.rules]
    deps:
      - data/tables
      - src/kneeoa/studies/phenotype/cohort.py
      - src/kneeoa/studies/phenotype/rules.py
      - src/kneeoa/studies/phenotype/settings.py
      - src/kneeoa/imaging/mri/grids.py
      - src/kneeoa/cohorts
      - src/kneeoa/imagefiles
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - data/cohorts/phenotype
      - data/cohorts/phenotype.provenance.json

  phenotype_prepare:
    desc: Segment each domain, and crop around both joints.
    cmd: PYTHONPATH=src python -m kneeoa stage phenotype_prepare
    meta: {module: kneeoa.studies.phenotype.prepare}
    params: [base, snapshots.primary, snapshots.target, phenotype.crop, phenotype.segmenter, phenotype.train_segmenter]
    deps:
      - data/snapshots/${snapshots.primary}
      - data/snapshots/${snapshots.target}
      - data/cohorts/phenotype
      - src/kneeoa/studies/phenotype/prepare.py
      - src/kneeoa/studies/phenotype/cropping.py
      - src/kneeoa/studies/phenotype/settings.py
      - src/kneeoa/networks/segmenter.py
      - src/kneeoa/plots/gallery.py
      - src/kneeoa/learning
      - src/kneeoa/imaging/mri
      - src/kneeoa/imaging/reading.py
      - src/kneeoa/cohorts/development.py
      - src/kneeoa/cohorts/masked.py
      - src/kneeoa/cohorts/splits.py
      - src/kneeoa/sources/locate.py
      - src/kneeoa/sources/snapshot.py
      - src/kneeoa/imagefiles
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - data/prepared/phenotype
      - data/prepared/phenotype.provenance.json
      - models/phenotype_segmenters
      - reports/curves/phenotype_prepare.csv: {cache: false}

  phenotype_train:
    desc: Train on the source, adapt to the target, and predict held-out people.
    cmd: PYTHONPATH=src python -m kneeoa stage phenotype_train
    meta: {module: kneeoa.studies.phenotype.train}
    params: [base, phenotype.classifier, phenotype.train, phenotype.adapt, phenotype.target_only]
    deps:
      - data/prepared/phenotype
      - models/phenotype_segmenters
      - src/kneeoa/studies/phenotype/train.py
      - src/kneeoa/studies/phenotype/networks.py
      - src/kneeoa/studies/phenotype/settings.py
      - src/kneeoa/learning
      - src/kneeoa/imaging/mri/grids.py
      - src/kneeoa/cohorts/development.py
      - src/kneeoa/cohorts/splits.py
      - src/kneeoa/stats/discrimination.py
      - src/kneeoa/imagefiles
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - models/phenotype
      - models/phenotype.provenance.json
      - data/predictions/phenotype
      - reports/curves/phenotype_train.csv: {cache: false}

  phenotype_evaluate:
    desc: Compare the adapted model with the unadapted one and the baselines.
    cmd: PYTHONPATH=src python -m kneeoa stage phenotype_evaluate
    meta: {module: kneeoa.studies.phenotype.evaluate}
    params: [base, phenotype.evaluate]
    deps:
      - data/tables
      - data/cohorts/phenotype
      - data/prepared/phenotype
      - data/predictions/phenotype
      - src/kneeoa/studies/phenotype/evaluate.py
      - src/kneeoa/studies/phenotype/figures.py
      - src/kneeoa/studies/phenotype/methods.py
      - src/kneeoa/studies/phenotype/settings.py
      - src/kneeoa/result.py
      - src/kneeoa/plots/classification.py
      - src/kneeoa/plots/flow.py
      - src/kneeoa/plots/style.py
      - src/kneeoa/imaging/mri/grids.py
      - src/kneeoa/stats/bootstrap.py
      - src/kneeoa/stats/curves.py
      - src/kneeoa/stats/discrimination.py
      - src/kneeoa/stats/subgroups.py
      - src/kneeoa/imagefiles
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - reports/figures/phenotype
      - reports/tables/phenotype: {cache: false}
      - reports/results/phenotype/result.json: {cache: false}
      - reports/metrics/phenotype.provenance.json: {cache: false}
      - reports/metrics/phenotype.json: {cache: false}

  pain_cohort:
    desc: Choose one scored knee a person, and class its pain.
    cmd: PYTHONPATH=src python -m kneeoa stage pain_cohort
    meta: {module: kneeoa.studies.pain.cohort}
    params: [base, studies.pain, pain.cohort]
    deps:
      - data/tables
      - src/kneeoa/studies/pain/cohort.py
      - src/kneeoa/studies/pain/settings.py
      - src/kneeoa/cohorts/attrition.py
      - src/kneeoa/cohorts/baseline.py
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - data/cohorts/pain
      - data/cohorts/pain.provenance.json

  pain_prepare:
    desc: Cut four slices from each scan, and check their quality.
    cmd: PYTHONPATH=src python -m kneeoa stage pain_prepare
    meta: {module: kneeoa.studies.pain.prepare}
    params: [snapshots.primary, pain.prepare]
    deps:
      - data/snapshots/${snapshots.primary}
      - data/cohorts/pain
      - src/kneeoa/studies/pain/prepare.py
      - src/kneeoa/studies/pain/settings.py
      - src/kneeoa/plots/gallery.py
      - src/kneeoa/imaging/mri/grids.py
      - src/kneeoa/imaging/reading.py
      - src/kneeoa/sources/locate.py
      - src/kneeoa/sources/snapshot.py
      - src/kneeoa/imagefiles
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - data/prepared/pain
      - data/prepared/pain.provenance.json

  pain_train:
    desc: Fit the network and every learner under nested cross-validation.
    cmd: PYTHONPATH=src python -m kneeoa stage pain_train
    meta: {module: kneeoa.studies.pain.train}
    params: [base, pain.models, pain.train]
    deps:
      - data/prepared/pain
      - src/kneeoa/studies/pain/train.py
      - src/kneeoa/studies/pain/learners.py
      - src/kneeoa/studies/pain/network.py
      - src/kneeoa/studies/pain/settings.py
      - src/kneeoa/plots/gallery.py
      - src/kneeoa/learning
      - src/kneeoa/cohorts/splits.py
      - src/kneeoa/stats/discrimination.py
      - src/kneeoa/stats/multiclass.py
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - models/pain
      - models/pain.provenance.json
      - data/predictions/pain
      - reports/curves/pain_train.csv: {cache: false}

  pain_evaluate:
    desc: Score each feature set against no skill, and tally the lesions.
    cmd: PYTHONPATH=src python -m kneeoa stage pain_evaluate
    meta: {module: kneeoa.studies.pain.evaluate}
    params: [base, pain.evaluate]
    deps:
      - data/tables
      - data/cohorts/pain
      - data/prepared/pain
      - data/predictions/pain
      - data/curated/review
      - src/kneeoa/studies/pain/evaluate.py
      - src/kneeoa/studies/pain/answers.py
      - src/kneeoa/studies/pain/figures.py
      - src/kneeoa/studies/pain/scores.py
      - src/kneeoa/studies/pain/settings.py
      - src/kneeoa/result.py
      - src/kneeoa/plots/flow.py
      - src/kneeoa/plots/gallery.py
      - src/kneeoa/plots/style.py
      - src/kneeoa/stats
      - src/kneeoa/tables
      - src/kneeoa/runtime
    outs:
      - reports/figures/pain
      - reports/tables/pain: {cache: false}
      - reports/results/pain/result.json: {cache: false}
      - reports/metrics/pain.provenance.json: {cache: false}
      - reports/metrics/pain.json: {cache: false}

  report:
    desc: Gather every result into one page.
    cmd: PYTHONPATH=src python -m kneeoa stage report
    meta: {module: kneeoa.report.page}
    params: [report]
    deps:
      - reports/results
      - reports/tables
      - reports/figures
      - reports/metrics
      - src/kneeoa/report
      - src/kneeoa/runtime
    outs:
      - reports/index.html
      - reports/index.provenance.json: {cache: false}
    metrics:
      - reports/findings.json: {cache: false}

  publish:
    desc: Log this experiment to W&B, offline unless local.toml says otherwise.
    cmd: PYTHONPATH=src python -m kneeoa stage publish
    meta: {module: kneeoa.report.publish}
    params: [base, snapshots, studies, phantom, tables, splits, landmarks, finder, grader, ensemble, tkr, shape, survival, t2, phenotype, pain, report]
    deps:
      - reports/metrics
      - reports/tables
      - reports/curves
      - src/kneeoa/report
      - src/kneeoa/runtime

plots:
  - reports/tables/tkr/curve_roc_main.csv: {x: false_positive_rate, y: sensitivity, title: "tkr: ROC"}
  - reports/tables/tkr/curve_calibration.csv: {x: predicted, y: observed, title: "tkr: calibration"}
  - reports/tables/shape/curve_roc_main.csv: {x: false_positive_rate, y: sensitivity, title: "shape: ROC"}
  - reports/tables/shape/curve_calibration.csv: {x: predicted, y: observed, title: "shape: calibration"}
  - reports/tables/phenotype/curve_roc_main.csv: {x: false_positive_rate, y: sensitivity, title: "phenotype: ROC"}
  - reports/tables/pain/curve_roc_main.csv: {x: false_positive_rate, y: sensitivity, title: "pain: ROC"}
  - reports/tables/grader/curve_roc_main.csv: {x: false_positive_rate, y: sensitivity, title: "grader: ROC"}
  - reports/tables/grader/curve_calibration.csv: {x: predicted, y: observed, title: "grader: calibration"}
  - reports/curves/landmarks.csv: {x: epoch, y: mean_validation_loss, title: "landmarks: loss"}
  - reports/curves/finder.csv: {x: epoch, y: mean_validation_loss, title: "finder: loss"}
  - reports/curves/tkr_pretrain.csv: {x: epoch, y: mean_validation_loss, title: "tkr_pretrain: loss"}
  - reports/curves/tkr_train.csv: {x: epoch, y: mean_validation_loss, title: "tkr_train: loss"}
  - reports/curves/shape_train.csv: {x: epoch, y: mean_validation_loss, title: "shape_train: loss"}
  - reports/curves/prognosis.csv: {x: epoch, y: mean_validation_loss, title: "prognosis: loss"}
  - reports/curves/grader.csv: {x: epoch, y: mean_validation_loss, title: "grader: loss"}
  - reports/curves/t2_segment.csv: {x: epoch, y: mean_validation_loss, title: "t2_segment: loss"}
  - reports/curves/phenotype_prepare.csv: {x: epoch, y: mean_validation_loss, title: "phenotype_prepare: loss"}
  - reports/curves/phenotype_train.csv: {x: epoch, y: mean_validation_loss, title: "phenotype_train: loss"}
  - reports/curves/pain_train.csv: {x: epoch, y: mean_validation_loss, title: "pain_train: loss"}
