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
    schedule: constant
    keep_epoch: best_accuracy
  pretrain:
    epochs: 20
    batch_size: 16
    learning_rate: 0.0003
    weight_decay: 0.01
    schedule: cosine
    keep_epoch: best_loss
  finetune:
    epochs: 20
    batch_size: 8
    learning_rate: 0.00002
    weight_decay: 0.01
    schedule: cosine
    keep_epoch: best_loss
  evaluate: {bootstrap_draws: 5000, bootstrap_unit: knee, threshold: 0.38}
