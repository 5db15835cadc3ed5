schema: '2.0'
stages:
  tables:
    cmd: PYTHONPATH=src python -m kneeoa stage tables
    deps:
    - path: data/snapshots/none
      hash: md5
      md5: 3b780bfd21a9c9b885a12d87d24e93eb.dir
      size: 74
      nfiles: 1
    - path: data/snapshots/none
      hash: md5
      md5: 3b780bfd21a9c9b885a12d87d24e93eb.dir
      size: 74
      nfiles: 1
    - path: data/snapshots/public
      hash: md5
      md5: cf1e523b6dd7703042ea6f43d2aa85ae.dir
      size: 462048
      nfiles: 12
    - path: src/kneeoa/imagefiles
      hash: md5
      md5: 334036118bc6037328bdc1b9d9df1502.dir
      size: 26935
      nfiles: 8
    - path: src/kneeoa/runtime
      hash: md5
      md5: a5c4da86c141b0713d044c3c83fead6b.dir
      size: 14307
      nfiles: 8
    - path: src/kneeoa/sources
      hash: md5
      md5: ad69f648b121d404fc933c29e981b933.dir
      size: 116876
      nfiles: 29
    - path: src/kneeoa/tables
      hash: md5
      md5: 046a77c4557e1f37c31bc392adbc4805.dir
      size: 12148
      nfiles: 4
    params:
      params.yaml:
        snapshots:
          primary: public
          external: none
          target: none
        tables:
          xray_projects:
          - 15
          - 37
          moaks_projects:
          - 22
          - 65
          - 30
          - 61
          - 63
          other_projects: last
    outs:
    - path: data/tables
      hash: md5
      md5: f228ce24b0451ea1e73112cacfac2325.dir
      size: 485004
      nfiles: 28
    - path: data/tables.provenance.json
      hash: md5
      md5: 3c4bd458420a23884a7a9ec050c59a32
      size: 1276
  tkr_cohort:
    cmd: PYTHONPATH=src python -m kneeoa stage tkr_cohort
    deps:
    - path: data/tables
      hash: md5
      md5: f228ce24b0451ea1e73112cacfac2325.dir
      size: 485004
      nfiles: 28
    - path: src/kneeoa/cohorts
      hash: md5
      md5: af2574601ae78921be0feb67b0e824c8.dir
      size: 5460
      nfiles: 5
    - path: src/kneeoa/runtime
      hash: md5
      md5: a5c4da86c141b0713d044c3c83fead6b.dir
      size: 14307
      nfiles: 8
    - path: src/kneeoa/studies/tkr/cohort.py
      hash: md5
      md5: ec59402c995665f0bc58097c48a3553d
      size: 5412
    - path: src/kneeoa/studies/tkr/eligibility.py
      hash: md5
      md5: bfd26c9804da7c2ff567c5ba2807cce6
      size: 6227
    - path: src/kneeoa/studies/tkr/settings.py
      hash: md5
      md5: b1b1e464571c88d6fdf422358ade1786
      size: 1442
    - path: src/kneeoa/studies/tkr/suites.py
      hash: md5
      md5: ed6dd5c943296511a4abf03bc4758142
      size: 2029
    - path: src/kneeoa/tables
      hash: md5
      md5: 046a77c4557e1f37c31bc392adbc4805.dir
      size: 12148
      nfiles: 4
    params:
      params.yaml:
        base:
          seed: 1234
        studies.tkr: true
        tkr.cohort:
          pairs: released
          horizon_months: 108
          age_tolerance_years: 0
          bmi_tolerance_share: 0.1
          outer_folds: 7
          inner_folds: 1
          pretraining_validation_share: 0.1
          external_horizon_months: 84
          external_partial_replacements: exclude
    outs:
    - path: data/cohorts/tkr
      hash: md5
      md5: 18fe9b180045f637a1603bb575aa6a8b.dir
      size: 89013
      nfiles: 7
    - path: data/cohorts/tkr.provenance.json
      hash: md5
      md5: 129462b30b1aa7abc185e2968aec0bba
      size: 1264
  tkr_prepare:
    cmd: PYTHONPATH=src python -m kneeoa stage tkr_prepare
    deps:
    - path: data/cohorts/tkr
      hash: md5
      md5: 18fe9b180045f637a1603bb575aa6a8b.dir
      size: 89013
      nfiles: 7
    - path: data/snapshots/none
      hash: md5
      md5: 3b780bfd21a9c9b885a12d87d24e93eb.dir
      size: 74
      nfiles: 1
    - path: data/snapshots/public
      hash: md5
      md5: cf1e523b6dd7703042ea6f43d2aa85ae.dir
      size: 462048
      nfiles: 12
    - path: data/tables
      hash: md5
      md5: f228ce24b0451ea1e73112cacfac2325.dir
      size: 485004
      nfiles: 28
    - path: src/kneeoa/imagefiles
      hash: md5
      md5: 334036118bc6037328bdc1b9d9df1502.dir
      size: 26935
      nfiles: 8
    - path: src/kneeoa/imaging
      hash: md5
      md5: 6a8f25c3273f2af68fc9edff8bbb9be0.dir
      size: 8746
      nfiles: 3
    - path: src/kneeoa/runtime
      hash: md5
      md5: a5c4da86c141b0713d044c3c83fead6b.dir
      size: 14307
      nfiles: 8
    - path: src/kneeoa/sources/locate.py
      hash: md5
      md5: 9ce71faa1b7aef264b2994e4370e7e31
      size: 2837
    - path: src/kneeoa/sources/snapshot.py
      hash: md5
      md5: d262e70020f23154881b23c32685f48a
      size: 2914
    - path: src/kneeoa/studies/tkr/prepare.py
      hash: md5
      md5: 9b75085b78ac8b5c13dcb80e86a9616c
      size: 1715
    - path: src/kneeoa/tables
      hash: md5
      md5: 046a77c4557e1f37c31bc392adbc4805.dir
      size: 12148
      nfiles: 4
    params:
      params.yaml:
        snapshots.external: none
        snapshots.primary: public
        tkr.prepare:
          width_mm: 104.0
          columns: 192
          rows: 112
          max_excluded_share: 0.05
    outs:
    - path: data/prepared/tkr
      hash: md5
      md5: 177857668a8ab39a2fb748dc83172917.dir
      size: 271027641
      nfiles: 6
    - path: data/prepared/tkr.provenance.json
      hash: md5
      md5: a5f432e796506eec6b7f4c81d2b24849
      size: 1355
  tkr_pretrain:
    cmd: PYTHONPATH=src python -m kneeoa stage tkr_pretrain
    deps:
    - path: data/prepared/tkr
      hash: md5
      md5: 177857668a8ab39a2fb748dc83172917.dir
      size: 271027641
      nfiles: 6
    - path: src/kneeoa/learning
      hash: md5
      md5: cb0b38c99fb1973ac85e4f495255baa3.dir
      size: 15668
      nfiles: 9
    - path: src/kneeoa/runtime
      hash: md5
      md5: a5c4da86c141b0713d044c3c83fead6b.dir
      size: 14307
      nfiles: 8
    - path: src/kneeoa/studies/tkr/network.py
      hash: md5
      md5: 88ae377981fbc9d6b8db28f0d3baa936
      size: 4356
    - path: src/kneeoa/studies/tkr/pretrain.py
      hash: md5
      md5: ef3aeac5f549e37bd61f05c785e244fd
      size: 1939
    - path: src/kneeoa/studies/tkr/settings.py
      hash: md5
      md5: b1b1e464571c88d6fdf422358ade1786
      size: 1442
    params:
      params.yaml:
        base:
          seed: 1234
        tkr.backbone:
          name: resnet18.tv_in1k
          stages: 4
          imagenet: true
        tkr.input:
          columns: 176
          rows: 96
          contrast_jitter: 0.2
        tkr.pretrain:
          epochs: 7
          batch_size: 32
          learning_rate: 0.0005
          weight_decay: 0.05
          schedule: cosine
          keep_epoch: best_loss
        tkr.variants.dl_kl_mt: true
    outs:
    - path: models/tkr_grader
      hash: md5
      md5: 902d5b3acbd7a162046cf2a766902492.dir
      size: 44768897
      nfiles: 3
    - path: models/tkr_grader.provenance.json
      hash: md5
      md5: 51c1d1621f9c7c72825bd8b9f27320d1
      size: 1348
  tkr_train:
    cmd: PYTHONPATH=src python -m kneeoa stage tkr_train
    deps:
    - path: data/cohorts/tkr
      hash: md5
      md5: 18fe9b180045f637a1603bb575aa6a8b.dir
      size: 89013
      nfiles: 7
    - path: data/prepared/tkr
      hash: md5
      md5: 177857668a8ab39a2fb748dc83172917.dir
      size: 271027641
      nfiles: 6
    - path: models/tkr_grader
      hash: md5
      md5: 902d5b3acbd7a162046cf2a766902492.dir
      size: 44768897
      nfiles: 3
    - path: src/kneeoa/learning
      hash: md5
      md5: cb0b38c99fb1973ac85e4f495255baa3.dir
      size: 15668
      nfiles: 9
    - path: src/kneeoa/runtime
      hash: md5
      md5: a5c4da86c141b0713d044c3c83fead6b.dir
      size: 14307
      nfiles: 8
    - path: src/kneeoa/studies/tkr/network.py
      hash: md5
      md5: 88ae377981fbc9d6b8db28f0d3baa936
      size: 4356
    - path: src/kneeoa/studies/tkr/settings.py
      hash: md5
      md5: b1b1e464571c88d6fdf422358ade1786
      size: 1442
    - path: src/kneeoa/studies/tkr/train.py
      hash: md5
      md5: cb19232629d4a8d0a3b2b7e55ea89149
      size: 6460
    - path: src/kneeoa/tables/schema.py
      hash: md5
      md5: 4ff08eb9dfe6051b996a459193375e2c
      size: 6562
    params:
      params.yaml:
        base:
          seed: 1234
        tkr.backbone:
          name: resnet18.tv_in1k
          stages: 4
          imagenet: true
        tkr.finetune:
          epochs: 3
          batch_size: 16
          learning_rate: 2e-05
          weight_decay: 0.01
          schedule: cosine
          keep_epoch: best_loss
        tkr.input:
          columns: 176
          rows: 96
          contrast_jitter: 0.2
        tkr.train:
          epochs: 4
          batch_size: 16
          learning_rate: 0.0003
          weight_decay: 0.01
          schedule: cosine
          keep_epoch: best_loss
        tkr.variants:
          dl_tl_mt: true
          dl_tl: true
          dl: true
          dl_kl_mt: true
    outs:
    - path: data/predictions/tkr
      hash: md5
      md5: 77b736ee4ffb79453c47b94c732410e9.dir
      size: 2330730
      nfiles: 8
    - path: models/tkr
      hash: md5
      md5: e67f5bf359e2263559ec7fc2a63c0144.dir
      size: 1253483334
      nfiles: 29
    - path: models/tkr.provenance.json
      hash: md5
      md5: 48066ad21c6c8e2a50676aef4c21037f
      size: 1886
  phantom:
    cmd: PYTHONPATH=src python -m kneeoa stage phantom
    deps:
    - path: src/kneeoa/imagefiles
      hash: md5
      md5: 334036118bc6037328bdc1b9d9df1502.dir
      size: 26935
      nfiles: 8
    - path: src/kneeoa/phantom
      hash: md5
      md5: 8f9cef4d91729cb00f3a5c14cc270a10.dir
      size: 18573
      nfiles: 5
    - path: src/kneeoa/runtime
      hash: md5
      md5: a5c4da86c141b0713d044c3c83fead6b.dir
      size: 14307
      nfiles: 8
    - path: src/kneeoa/sources
      hash: md5
      md5: ad69f648b121d404fc933c29e981b933.dir
      size: 116876
      nfiles: 29
    - path: src/kneeoa/tables
      hash: md5
      md5: 046a77c4557e1f37c31bc392adbc4805.dir
      size: 12148
      nfiles: 4
    params:
      params.yaml:
        phantom:
          seed: 1
          oai_people: 600
          most_people: 80
    outs:
    - path: data/downloads
      hash: md5
      md5: 86cb17ca5c9fc24b24ea2df3941fd980.dir
      size: 85288231
      nfiles: 722
    - path: data/snapshots/phantom
      hash: md5
      md5: 814408fcf9ee0e0ca25b8c33b1258bde.dir
      size: 1090082
      nfiles: 21
    - path: data/snapshots/phantom-most
      hash: md5
      md5: 4d9df170f5b584dcc97a7462bdea8271.dir
      size: 41183
      nfiles: 8
  tkr_evaluate:
    cmd: PYTHONPATH=src python -m kneeoa stage tkr_evaluate
    deps:
    - path: data/cohorts/tkr
      hash: md5
      md5: 18fe9b180045f637a1603bb575aa6a8b.dir
      size: 89013
      nfiles: 7
    - path: data/predictions/tkr
      hash: md5
      md5: 77b736ee4ffb79453c47b94c732410e9.dir
      size: 2330730
      nfiles: 8
    - path: data/prepared/tkr
      hash: md5
      md5: 177857668a8ab39a2fb748dc83172917.dir
      size: 271027641
      nfiles: 6
    - path: src/kneeoa/cohorts/definitions.py
      hash: md5
      md5: f2fb7ee042a42aede44c81db731f23d5
      size: 1709
    - path: src/kneeoa/plots
      hash: md5
      md5: 6826d334714cc7ca82883d31ba4a82a7.dir
      size: 8941
      nfiles: 5
    - path: src/kneeoa/runtime
      hash: md5
      md5: a5c4da86c141b0713d044c3c83fead6b.dir
      size: 14307
      nfiles: 8
    - path: src/kneeoa/stats
      hash: md5
      md5: e86696dc8ecf2b82e832d8d7b07bc4d0.dir
      size: 8417
      nfiles: 5
    - path: src/kneeoa/studies/result.py
      hash: md5
      md5: b4c92b3d6fd651b2c2bf5a8d801edfeb
      size: 3080
    - path: src/kneeoa/studies/tkr/descriptives.py
      hash: md5
      md5: 7972a9722e1123dbcaf61de1a799f847
      size: 2817
    - path: src/kneeoa/studies/tkr/evaluate.py
      hash: md5
      md5: 378332b571f0bbe6c194431b73ef1b9f
      size: 9498
    - path: src/kneeoa/studies/tkr/figures.py
      hash: md5
      md5: bcc70bde98cbf10336886729c0688f7e
      size: 2559
    - path: src/kneeoa/studies/tkr/methods.py
      hash: md5
      md5: dfbc054344a605250604242647e7bfa1
      size: 5692
    - path: src/kneeoa/studies/tkr/odds.py
      hash: md5
      md5: af90199d30bf6a7cf8978a6cae75739b
      size: 3106
    - path: src/kneeoa/studies/tkr/performance.py
      hash: md5
      md5: e74a40b0379cc7bd9f3b924189df454d
      size: 5053
    - path: src/kneeoa/studies/tkr/scores.py
      hash: md5
      md5: e1cf651439d1598d4da8a6eedb1044ba
      size: 4922
    - path: src/kneeoa/studies/tkr/settings.py
      hash: md5
      md5: b1b1e464571c88d6fdf422358ade1786
      size: 1442
    - path: src/kneeoa/tables
      hash: md5
      md5: 046a77c4557e1f37c31bc392adbc4805.dir
      size: 12148
      nfiles: 4
    params:
      params.yaml:
        base:
          seed: 1234
        tkr.evaluate:
          bootstrap_draws: 5000
          bootstrap_unit: pair
          threshold: youden
          zombie_lr_positive: 5.0
          zombie_lr_negative: 0.2
    outs:
    - path: reports/figures/tkr
      hash: md5
      md5: adf4af1c4e0e8f2e4aba8e494b137323.dir
      size: 4532003
      nfiles: 19
    - path: reports/metrics/tkr.json
      hash: md5
      md5: fc885a383e8d09a060c14178fe558af4
      size: 904
    - path: reports/metrics/tkr.provenance.json
      hash: md5
      md5: b981645a7af9e9daa91446b0fa131ee7
      size: 1492
    - path: reports/tables/tkr
      hash: md5
      md5: 382a6095dbf164e7e9c6131537b1768c.dir
      size: 15194
      nfiles: 13
