# `kneeoa use` writes snapshots and a preset here. Each section's page under docs/ explains it.
base:
  seed: 1234

snapshots:
  primary: public
  external: none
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
  weights: train  # shipped, train, or a file under weights/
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

ensemble:
  networks:
  - name: margins
    design:
      backbone:
        name: efficientnet_b0.ra_in1k
        stages: 3
        imagenet: true
      columns: 256
      rows: 112
      gap: 0.35
      even_contrast: true
    train:
      epochs: 12
      batch_size: 16
      learning_rate: 0.0015
      weight_decay: 0.05
      optimiser: adamw
      schedule: cosine
      keep_epoch: last
  - name: resnet
    design:
      backbone:
        name: resnet18.tv_in1k
        stages: 3
        imagenet: true
      columns: 288
      rows: 112
      gap: 0.0
      even_contrast: true
    train:
      epochs: 10
      batch_size: 16
      learning_rate: 0.0007
      weight_decay: 0.05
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
    width_mm: 120.0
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
    patch: medial_margin  # medial_margin or tibial
    min_confidence: 0.0
    windows: {width_mm: 120.0, size: 288, max_excluded_share: 0.05}
    joint_columns: 176
    joint_rows: 72
  networks:
    backbone: {name: resnet18.tv_in1k, stages: 3, imagenet: true}
    whitening_floor: 0.01
    distance_noise: 0.001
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
    architecture: vnet     # dynunet or vnet
    size:
    - 48
    - 384
    - 384
    spacing_mm:
    - 3.48
    - 0.3125
    - 0.3125
    filters:
    - 32
    - 64
    - 128
    - 256
    - 320
    - 320
    mirror: false
  train:
    epochs: 200
    batch_size: 2
    learning_rate: 0.001
    weight_decay: 0.0
    optimiser: adamw
    schedule: constant
    keep_epoch: best_loss
    patience: 10
    epsilon: 0.001
  fit:
    model: auto  # auto, epg or exponential
    max_ms: 100.0
    low_count_percentile: 1.0
    max_excluded_share: 0.05
  evaluate:
    folds: 10
    trees: 100
    tune: true
    matched_analysis: conditional  # conditional or ordinary
    bootstrap_draws: 2000

phenotype:
  cohort:
    target_people: 50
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
    size:
    - 128
    - 128
    - 128
    spacing_mm:
    - 0.85
    - 0.85
    - 0.85
    masks: auto  # auto, supplied or none
    max_excluded_share: 0.05
  segmenter:
    architecture: dynunet
    size:
    - 128
    - 224
    - 224
    spacing_mm:
    - 0.9
    - 0.62
    - 0.62
    filters:
    - 32
    - 64
    - 128
    - 256
    - 320
    mirror: false
  train_segmenter:
    epochs: 100
    batch_size: 2
    learning_rate: 0.001
    weight_decay: 0.01
    optimiser: adamw
    schedule: cosine
    keep_epoch: best_loss
  classifier:
    blocks:
    - 6
    - 12
    - 24
    - 16
    growth: 32
    stem: 64
    focal_gamma: 1.0
    tone_jitter: 0.3
    encoder_rate_share: 0.02
    anchor_weight: 5.0
    discriminator_width: 512
    batch_norm: reestimated  # reestimated or training
    target_folds:    # null leaves one person out
  train:
    epochs: 60
    batch_size: 8
    learning_rate: 0.0002
    weight_decay: 0.001
    optimiser: adamw
    schedule: cosine
    keep_epoch: best_loss
  adapt:
    epochs: 3
    batch_size: 8
    learning_rate: 0.001
    weight_decay: 0.001
    optimiser: adamw
    schedule: cosine
    keep_epoch: last
    momentum: 0.5
  target_only:
    epochs: 60
    batch_size: 8
    learning_rate: 0.0002
    weight_decay: 0.001
    optimiser: adamw
    schedule: cosine
    keep_epoch: last
  evaluate:
    bootstrap_draws: 2000

pain:
  cohort:
    moaks_project: '22'  # null takes every project
    min_kl: 1
    class_starts: [1, 4, 8]
  prepare:
    pixels: 224
    width_mm: 140.0
    fence_iqr: 1.5
    max_excluded_share: 0.05
  models:
    protocol: nested  # nested or published
    outer_folds: 10
    inner_folds: 3
    repeats: 1
    trees: 100
    neighbours: 5
    flattened_pixels: 56
    widths:
    - 32
    - 64
    - 128
    - 256
    - 256
    control_share: 0.1
  train:
    epochs: 60
    batch_size: 16
    learning_rate: 0.0005
    weight_decay: 0.05
    optimiser: adamw
    schedule: cosine
    keep_epoch: best_loss
  evaluate:
    bootstrap_draws: 2000

report:
  show_images: false
