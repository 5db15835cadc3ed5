# `kneeoa use` writes snapshots and a preset here. Each section's page under docs/ explains it.
base:
  seed: 1234

snapshots:
  primary: public
  external: none
  target: none

studies:
  tkr: true
  shape: true

phantom:
  seed: 1
  oai_people: 600
  most_people: 80

tables:
  # When OAI read a knee in several projects, the first of these is kept.
  xray_projects: [15, 37]
  moaks_projects: [22, 65, 30, 61, 63]
  other_projects: last  # last or drop

splits:
  tuning_share: 0.1
  test_share: 0.2

landmarks:
  weights: train  # shipped, train, or a file under weights/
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

tkr:
  cohort:
    pairs: released # matched or released
    horizon_months: 108
    age_tolerance_years: 0
    bmi_tolerance_share: 0.1
    outer_folds: 7
    inner_folds: 1
    pretraining_validation_share: 0.1
    external_horizon_months: 84
    external_partial_replacements: exclude  # exclude or count
  prepare:
    width_mm: 115.0
    columns: 192
    rows: 112
    max_excluded_share: 0.05
  input:
    columns: 176
    rows: 96
    contrast_jitter: 0.2
  backbone:
    name: resnet18.tv_in1k
    stages: 4
    imagenet: true
  variants:
    dl_tl_mt: true
    dl_tl: true
    dl: true
    dl_kl_mt: true
  train:
    epochs: 4
    batch_size: 16
    learning_rate: 0.0003
    weight_decay: 0.01
    optimiser: adamw
    schedule: cosine  # cosine, constant or step
    keep_epoch: best_loss  # best_loss, best_accuracy or last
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
    learning_rate: 2e-05
    weight_decay: 0.01
    optimiser: adamw
    schedule: cosine
    keep_epoch: best_loss
  evaluate:
    bootstrap_draws: 5000
    bootstrap_unit: pair  # pair or knee
    threshold: youden  # youden, or a probability
    zombie_lr_positive: 5.0
    zombie_lr_negative: 0.2

shape:
  prepare:
    landmarks: network  # network or supplied
    distances: tibial_width # mm or tibial_width
    min_confidence: 0.0
    windows: {width_mm: 120.0, size: 288, max_excluded_share: 0.05}
    joint_columns: 176
    joint_rows: 72
  networks:
    backbone: {name: resnet18.tv_in1k, stages: 3, imagenet: true}
    whitening_floor: 0.01
    standardise_patches: true
    scale_test_patches: crop  # crop or resize
    choose_epoch_on: held_out  # held_out or external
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
