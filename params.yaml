# `kneeoa use` writes snapshots and a preset here. Each section's page under docs/ explains it.
base:
  seed: 1234

snapshots:
  primary: phantom
  external: phantom-most
  target: none

studies:
  tkr: true
  t2: true
  shape: true
  phenotype: true
  pain: true
  survival: true

phantom:
  seed: 1
  oai_people: 600
  mri_people: 260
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
  max_knees: 240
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
  weights: train  # shipped, train, or a file under weights/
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

ensemble:
  networks:
    - name: margins
      design:
        backbone: {name: resnet18, stages: 1, imagenet: false}
        columns: 48
        rows: 32
        gap: 0.35
        even_contrast: true
      train: {epochs: 2, batch_size: 16, learning_rate: 0.005, weight_decay: 0.01, optimiser: adamw, schedule: cosine, keep_epoch: last}

tkr:
  cohort:
    pairs: matched  # matched or released
    horizon_months: 108
    age_tolerance_years: 5
    bmi_tolerance_share: 0.1
    outer_folds: 4
    inner_folds: 1
    pretraining_validation_share: 0.1
    external_horizon_months: 84
    external_partial_replacements: exclude  # exclude or count
  prepare:
    width_mm: 104.0
    columns: 72
    rows: 36
    max_excluded_share: 0.05
  input:
    columns: 64
    rows: 32
    contrast_jitter: 0.2
  backbone:
    name: resnet18
    stages: 2
    imagenet: false
  variants:
    dl_tl_mt: true
    dl_tl: true
    dl: true
    dl_kl_mt: true
  train:
    epochs: 10
    batch_size: 16
    learning_rate: 0.01
    weight_decay: 0.01
    optimiser: adamw
    schedule: cosine  # cosine, constant or step
    keep_epoch: best_loss  # best_loss, best_accuracy or last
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
  evaluate:
    bootstrap_draws: 2000
    bootstrap_unit: pair  # pair or knee
    threshold: youden  # youden, or a probability
    zombie_lr_positive: 5.0
    zombie_lr_negative: 0.2

shape:
  prepare:
    landmarks: network  # network or supplied
    distances: mm  # mm or tibial_width
    patch: medial_margin  # medial_margin or tibial
    min_confidence: 0.0
    windows: {width_mm: 100.0, size: 96, max_excluded_share: 0.05}
    joint_columns: 64
    joint_rows: 32
  networks:
    backbone: {name: resnet18, stages: 2, imagenet: false}
    whitening_floor: 0.01
    distance_noise: 0.001
    standardise_patches: true
    scale_test_patches: crop  # crop or resize
    choose_epoch_on: held_out  # held_out or external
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

survival:
  months: [24, 60, 96]
  bootstrap_draws: 2000

t2:
  cohort:
    index_scan: before_onset  # before_onset or baseline
    replacement_months: 60
    age_tolerance_years: 5.0
    bmi_tolerance: 3.0
  segmenter:
    architecture: dynunet  # dynunet or vnet
    size: [12, 64, 64]
    spacing_mm: [7.0, 1.45, 1.45]
    filters: [8, 16, 32]
    mirror: false
  train:
    epochs: 22
    batch_size: 2
    learning_rate: 0.03
    weight_decay: 0.01
    optimiser: adamw
    schedule: cosine
    keep_epoch: best_loss
    patience: null
    epsilon: 0.00000001
  fit:
    model: auto  # auto, epg or exponential
    max_ms: 100.0
    low_count_percentile: 1.0
    max_excluded_share: 0.05
  evaluate:
    folds: 5
    trees: 10
    tune: true
    matched_analysis: conditional  # conditional or ordinary
    bootstrap_draws: 2000

phenotype:
  cohort:
    target_people: 60
    test_share: 0.2
    tuning_share: 0.15
    positive_share: 0.3333
    thin: training  # training or all
  rules:
    bml_size: 3
    macerated_from: 6
    torn_from: 2
    needs_other_meniscus: true
    cartilage_codes: [2.1, 2.2, 3.2, 3.3]
    needs_both_compartments: false
  crop:
    size: [24, 32, 32]
    spacing_mm: [3.5, 2.75, 2.75]
    masks: auto  # auto, supplied or none
    max_excluded_share: 0.05
  segmenter:
    architecture: dynunet
    size: [12, 40, 40]
    spacing_mm: [7.0, 2.3, 2.3]
    filters: [8, 16, 32]
    mirror: false
  train_segmenter:
    epochs: 12
    batch_size: 2
    learning_rate: 0.03
    weight_decay: 0.01
    optimiser: adamw
    schedule: cosine
    keep_epoch: best_loss
  classifier:
    blocks: [2, 2]
    growth: 8
    stem: 16
    focal_gamma: 1.0
    tone_jitter: 0.3
    encoder_rate_share: 0.1
    anchor_weight: 5.0
    discriminator_width: 32
    batch_norm: reestimated  # reestimated or training
    target_folds: 3  # null leaves one person out
  train:
    epochs: 22
    batch_size: 8
    learning_rate: 0.005
    weight_decay: 0.01
    optimiser: adamw
    schedule: cosine
    keep_epoch: best_loss
  adapt:
    epochs: 8
    batch_size: 8
    learning_rate: 0.005
    weight_decay: 0.001
    optimiser: adamw
    schedule: cosine
    keep_epoch: last
    momentum: 0.5
  target_only:
    epochs: 10
    batch_size: 8
    learning_rate: 0.005
    weight_decay: 0.01
    optimiser: adamw
    schedule: cosine
    keep_epoch: last
  evaluate:
    bootstrap_draws: 2000

pain:
  cohort:
    moaks_project: "22"  # null takes every project
    min_kl: 1
    class_starts: [1, 4, 8]
  prepare:
    pixels: 40
    width_mm: 96.0
    fence_iqr: 1.5
    max_excluded_share: 0.05
  models:
    protocol: nested  # nested or published
    outer_folds: 3
    inner_folds: 3
    repeats: 1
    trees: 20
    neighbours: 5
    flattened_pixels: 10
    widths: [8, 16, 16, 24, 24]
    control_share: 0.1
  train:
    epochs: 15
    batch_size: 16
    learning_rate: 0.01
    weight_decay: 0.01
    optimiser: adamw
    schedule: cosine
    keep_epoch: best_loss
  evaluate:
    bootstrap_draws: 2000

report:
  show_images: false
