# Simulated data: minutes on a laptop, with nothing to download.
tkr:
  cohort:
    pairs: matched
    horizon_months: 108
    age_tolerance_years: 5
    bmi_tolerance_share: 0.1
    outer_folds: 4
    inner_folds: 1
  prepare: {width_mm: 104.0, columns: 72, rows: 36}
  input: {columns: 64, rows: 32, contrast_jitter: 0.2}
  backbone: {name: resnet18, stages: 2, imagenet: false}
  variants: {dl_tl_mt: true, dl_tl: true, dl: true, dl_kl_mt: true}
  train:
    epochs: 10
    batch_size: 16
    learning_rate: 0.01
    weight_decay: 0.01
    optimiser: adamw
    schedule: cosine
    keep_epoch: best_loss
  pretrain:
    epochs: 6
    batch_size: 32
    learning_rate: 0.01
    weight_decay: 0.01
    optimiser: adamw
    schedule: cosine
    keep_epoch: best_loss
  finetune:
    epochs: 3
    batch_size: 16
    learning_rate: 0.0002
    weight_decay: 0.01
    optimiser: adamw
    schedule: cosine
    keep_epoch: best_loss
  evaluate: {bootstrap_draws: 2000, bootstrap_unit: pair, threshold: youden}

splits:
  tuning_share: 0.1
  test_share: 0.2

landmarks:
  weights: train
  max_knees: 400
  poor_fit_share: 0.1
  windows: {width_mm: 100.0, size: 96, max_excluded_share: 0.05}
  design:
    backbone: {name: resnet18, stages: 1, imagenet: false}
    columns: 64
    rows: 40
  train:
    epochs: 10
    batch_size: 16
    learning_rate: 0.005
    weight_decay: 0.01
    optimiser: adamw
    schedule: cosine
    keep_epoch: last

finder:
  weights: shipped
  max_knees: 2500
  windows: {width_mm: 100.0, size: 96, max_excluded_share: 0.05}
  train:
    epochs: 40
    batch_size: 32
    learning_rate: 0.004
    weight_decay: 0.02
    optimiser: adamw
    schedule: cosine
    keep_epoch: last

grader:
  weights: train
  folds: 2
  windows: {width_mm: 100.0, size: 96, max_excluded_share: 0.05}
  design:
    backbone: {name: resnet18, stages: 1, imagenet: false}
    columns: 64
    rows: 32
  train:
    epochs: 4
    batch_size: 16
    learning_rate: 0.005
    weight_decay: 0.01
    optimiser: adamw
    schedule: cosine
    keep_epoch: last
  refit:
    epochs: 1
    batch_size: 16
    learning_rate: 0.001
    weight_decay: 0.01
    optimiser: adamw
    schedule: cosine
    keep_epoch: last

shape:
  prepare:
    landmarks: network
    distances: mm
    patch: medial_margin
    min_confidence: 0.0
    windows: {width_mm: 100.0, size: 96, max_excluded_share: 0.05}
    joint_columns: 64
    joint_rows: 32
  networks:
    backbone: {name: resnet18, stages: 2, imagenet: false}
    whitening_floor: 0.01
    distance_noise: 0.001
    standardise_patches: true
    scale_test_patches: crop
    choose_epoch_on: held_out
    margins: true
    whole_joint: true
  train:
    epochs: 3
    batch_size: 32
    learning_rate: 0.002
    weight_decay: 0.01
    optimiser: adamw
    schedule: cosine
    keep_epoch: best_loss
  train_joint:
    epochs: 4
    batch_size: 32
    learning_rate: 0.005
    weight_decay: 0.01
    optimiser: adamw
    schedule: cosine
    keep_epoch: best_loss
  evaluate:
    bootstrap_draws: 2000
