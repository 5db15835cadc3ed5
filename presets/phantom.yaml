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
    schedule: cosine
    keep_epoch: best_loss
  pretrain:
    epochs: 6
    batch_size: 32
    learning_rate: 0.01
    weight_decay: 0.01
    schedule: cosine
    keep_epoch: best_loss
  finetune:
    epochs: 3
    batch_size: 16
    learning_rate: 0.0002
    weight_decay: 0.01
    schedule: cosine
    keep_epoch: best_loss
  evaluate: {bootstrap_draws: 2000, bootstrap_unit: pair, threshold: youden}
