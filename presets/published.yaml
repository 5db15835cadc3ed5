# Each paper exactly, flaws included. Needs a GPU and the released cohort.
tkr:
  cohort:
    pairs: released
    horizon_months: 108
    age_tolerance_years: 0
    bmi_tolerance_share: 0.1
    outer_folds: 7
    inner_folds: 6
  prepare: {width_mm: 204.8, columns: 1024, rows: 1024}
  input: {columns: 896, rows: 896, contrast_jitter: 0.0}
  backbone: {name: resnet34.tv_in1k, stages: 4, imagenet: true}
  variants: {dl_tl_mt: true, dl_tl: true, dl: true, dl_kl_mt: false}
  train:
    epochs: 200
    batch_size: 8
    learning_rate: 0.0001
    weight_decay: 0.0
    optimiser: adamw
    schedule: constant
    keep_epoch: best_accuracy
  pretrain:
    epochs: 20
    batch_size: 16
    learning_rate: 0.0003
    weight_decay: 0.01
    optimiser: adamw
    schedule: cosine
    keep_epoch: best_loss
  finetune:
    epochs: 20
    batch_size: 8
    learning_rate: 0.00002
    weight_decay: 0.01
    optimiser: adamw
    schedule: cosine
    keep_epoch: best_loss
  evaluate: {bootstrap_draws: 5000, bootstrap_unit: knee, threshold: 0.38}

splits:
  tuning_share: 0.1
  test_share: 0.0

landmarks:
  weights: shipped
  max_knees: 20000
  poor_fit_share: 0.1
  windows: {width_mm: 120.0, size: 288, max_excluded_share: 0.05}
  design:
    backbone: {name: resnet18.tv_in1k, stages: 2, imagenet: true}
    columns: 160
    rows: 96
  train:
    epochs: 50
    batch_size: 16
    learning_rate: 0.002
    weight_decay: 0.01
    optimiser: adamw
    schedule: cosine
    keep_epoch: last

finder:
  weights: shipped
  max_knees: 2500
  windows: {width_mm: 120.0, size: 288, max_excluded_share: 0.05}
  train:
    epochs: 40
    batch_size: 32
    learning_rate: 0.004
    weight_decay: 0.02
    optimiser: adamw
    schedule: cosine
    keep_epoch: last

grader:
  weights: shipped
  folds: 5
  windows: {width_mm: 120.0, size: 600, max_excluded_share: 0.05}
  design:
    backbone: {name: efficientnet_b0.ra_in1k, stages: 4, imagenet: true}
    columns: 448
    rows: 192
  train:
    epochs: 30
    batch_size: 32
    learning_rate: 0.001
    weight_decay: 0.05
    optimiser: adamw
    schedule: cosine
    keep_epoch: last
  refit:
    epochs: 5
    batch_size: 32
    learning_rate: 0.0003
    weight_decay: 0.05
    optimiser: adamw
    schedule: cosine
    keep_epoch: last

shape:
  prepare:
    landmarks: network
    distances: mm
    patch: tibial
    min_confidence: 0.0
    windows: {width_mm: 120.0, size: 600, max_excluded_share: 0.05}
    joint_columns: 448
    joint_rows: 224
  networks:
    backbone: {name: resnet34.tv_in1k, stages: 4, imagenet: true}
    whitening_floor: null
    distance_noise: 0.0
    standardise_patches: false
    scale_test_patches: resize
    choose_epoch_on: external
    margins: false
    whole_joint: true
  train:
    epochs: 100
    batch_size: 64
    learning_rate: 0.01
    weight_decay: 0.0
    optimiser: sgd
    schedule: step
    keep_epoch: best_loss
  train_joint:
    epochs: 20
    batch_size: 32
    learning_rate: 0.0003
    weight_decay: 0.05
    optimiser: adamw
    schedule: cosine
    keep_epoch: best_loss
  evaluate:
    bootstrap_draws: 5000
