# The public radiographs: about an hour on two CPU cores.
tkr:
  cohort:
    pairs: released
    horizon_months: 108
    age_tolerance_years: 0
    bmi_tolerance_share: 0.1
    outer_folds: 7
    inner_folds: 1
  prepare: {width_mm: 104.0, columns: 192, rows: 112}
  input: {columns: 176, rows: 96, contrast_jitter: 0.2}
  backbone: {name: resnet18.tv_in1k, stages: 4, imagenet: true}
  variants: {dl_tl_mt: true, dl_tl: true, dl: true, dl_kl_mt: true}
  train:
    epochs: 4
    batch_size: 16
    learning_rate: 0.0003
    weight_decay: 0.01
    schedule: cosine
    keep_epoch: best_loss
  pretrain:
    epochs: 7
    batch_size: 32
    learning_rate: 0.0005
    weight_decay: 0.05
    schedule: cosine
    keep_epoch: best_loss
  finetune:
    epochs: 3
    batch_size: 16
    learning_rate: 0.00002
    weight_decay: 0.01
    schedule: cosine
    keep_epoch: best_loss
  evaluate: {bootstrap_draws: 5000, bootstrap_unit: pair, threshold: youden}
