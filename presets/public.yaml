# The public radiographs: about two hours on two CPU cores.
tkr:
  cohort:
    pairs: released
    horizon_months: 108
    age_tolerance_years: 0
    bmi_tolerance_share: 0.1
    outer_folds: 7
    inner_folds: 1
  prepare: {width_mm: 120.0, columns: 192, rows: 112}
  input: {columns: 176, rows: 96, contrast_jitter: 0.2}
  backbone: {name: resnet18.tv_in1k, stages: 4, imagenet: true}
  variants: {dl_tl_mt: true, dl_tl: true, dl: true, dl_kl_mt: true}
  train:
    epochs: 4
    batch_size: 16
    learning_rate: 0.0003
    weight_decay: 0.01
    optimiser: adamw
    schedule: cosine
    keep_epoch: best_loss
  pretrain:
    epochs: 7
    batch_size: 32
    learning_rate: 0.0005
    weight_decay: 0.05
    optimiser: adamw
    schedule: cosine
    keep_epoch: best_loss
  finetune:
    epochs: 3
    batch_size: 16
    learning_rate: 0.00002
    weight_decay: 0.01
    optimiser: adamw
    schedule: cosine
    keep_epoch: best_loss
  evaluate: {bootstrap_draws: 5000, bootstrap_unit: pair, threshold: youden}

splits:
  tuning_share: 0.1
  test_share: 0.2

landmarks:
  weights: train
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
  weights: train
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
  weights: train
  folds: 5
  windows: {width_mm: 120.0, size: 288, max_excluded_share: 0.05}
  design:
    backbone: {name: efficientnet_b0.ra_in1k, stages: 3, imagenet: true}
    columns: 224
    rows: 80
  train:
    epochs: 18
    batch_size: 16
    learning_rate: 0.0015
    weight_decay: 0.05
    optimiser: adamw
    schedule: cosine
    keep_epoch: last
  refit:
    epochs: 4
    batch_size: 16
    learning_rate: 0.0005
    weight_decay: 0.05
    optimiser: adamw
    schedule: cosine
    keep_epoch: last

shape:
  prepare:
    landmarks: network
    distances: tibial_width
    patch: medial_margin
    min_confidence: 0.0
    windows: {width_mm: 120.0, size: 288, max_excluded_share: 0.05}
    joint_columns: 176
    joint_rows: 72
  networks:
    backbone: {name: resnet18.tv_in1k, stages: 3, imagenet: true}
    whitening_floor: 0.01
    distance_noise: 0.001
    standardise_patches: true
    scale_test_patches: crop
    choose_epoch_on: held_out
    margins: true
    whole_joint: true
  train:
    epochs: 20
    batch_size: 64
    learning_rate: 0.002
    weight_decay: 0.05
    optimiser: adamw
    schedule: cosine
    keep_epoch: best_loss
  train_joint:
    epochs: 4
    batch_size: 32
    learning_rate: 0.0007
    weight_decay: 0.05
    optimiser: adamw
    schedule: cosine
    keep_epoch: best_loss
  evaluate:
    bootstrap_draws: 5000
