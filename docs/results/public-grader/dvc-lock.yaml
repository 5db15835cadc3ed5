schema: '2.0'
stages:
  tables:
    cmd: PYTHONPATH=src python -m kneeoa stage tables
    deps:
    - path: data/curated/exclusions
      hash: md5
      md5: cda55eb31b49830bcaf3b9e6a4e1fac9.dir
      size: 158
      nfiles: 1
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
      md5: f35df6076c1139fe4457109865770f31.dir
      size: 528609
      nfiles: 14
    - path: src/kneeoa/imagefiles
      hash: md5
      md5: 4a313a497be1b41e8ed3419a867146cd.dir
      size: 34542
      nfiles: 9
    - path: src/kneeoa/runtime
      hash: md5
      md5: c2dfd293ccd75c4808abd253a6eee0a9.dir
      size: 26956
      nfiles: 12
    - path: src/kneeoa/sources
      hash: md5
      md5: d05acecc5408b57ed80f46e213cfead5.dir
      size: 141048
      nfiles: 32
    - path: src/kneeoa/tables
      hash: md5
      md5: 7980423fa2ac398c079028021b4a7b18.dir
      size: 13823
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
      md5: a989410d42d9272ef54f69184c50d0ba.dir
      size: 564830
      nfiles: 40
    - path: data/tables.provenance.json
      hash: md5
      md5: 266eea4afcde5f6cdddea06907583327
      size: 1511
  landmarks:
    cmd: PYTHONPATH=src python -m kneeoa stage landmarks
    deps:
    - path: data/snapshots/public
      hash: md5
      md5: f35df6076c1139fe4457109865770f31.dir
      size: 528609
      nfiles: 14
    - path: data/tables
      hash: md5
      md5: a989410d42d9272ef54f69184c50d0ba.dir
      size: 564830
      nfiles: 40
    - path: src/kneeoa/cohorts/attrition.py
      hash: md5
      md5: 3f1472218a97c08112534d9b089acdb5
      size: 790
    - path: src/kneeoa/cohorts/baseline.py
      hash: md5
      md5: 630b563b5e8b0b0b2ec3de4df120fea0
      size: 2700
    - path: src/kneeoa/cohorts/development.py
      hash: md5
      md5: 0f5b19435c1d390d6e80df5dd7fdd14a
      size: 1345
    - path: src/kneeoa/cohorts/splits.py
      hash: md5
      md5: 16a5383782c8955ad997c881e131142b
      size: 1570
    - path: src/kneeoa/imagefiles
      hash: md5
      md5: 4a313a497be1b41e8ed3419a867146cd.dir
      size: 34542
      nfiles: 9
    - path: src/kneeoa/imaging/alignment.py
      hash: md5
      md5: 23a88d42c5d786072515b92367130c3b
      size: 2939
    - path: src/kneeoa/imaging/crops.py
      hash: md5
      md5: 49d6090d8cb0cfeb3005637a6832ddf7
      size: 4125
    - path: src/kneeoa/imaging/joint.py
      hash: md5
      md5: c3e8fcc2bc443bc7455643e3bf9cc7fd
      size: 4002
    - path: src/kneeoa/imaging/prepare.py
      hash: md5
      md5: 30ef6c3763eb003b3bf6979b6c251438
      size: 2071
    - path: src/kneeoa/imaging/reading.py
      hash: md5
      md5: 055f3f4d1ad08496b0800e67512f31fc
      size: 6904
    - path: src/kneeoa/imaging/views.py
      hash: md5
      md5: 63e4677feb84a14d690defddf7abdb67
      size: 2286
    - path: src/kneeoa/imaging/windows.py
      hash: md5
      md5: 030ac29b0bd4d124b15f30f22d02ae78
      size: 3790
    - path: src/kneeoa/learning
      hash: md5
      md5: ef7c4cc4b2a4493e6c601fd39f35d02c.dir
      size: 21613
      nfiles: 10
    - path: src/kneeoa/networks/adopt.py
      hash: md5
      md5: 64713ad9e090d619dd4907180fa7b540
      size: 1363
    - path: src/kneeoa/networks/exposure.py
      hash: md5
      md5: c3bffe66d8834b1a31c7fb2228bc6c1e
      size: 1056
    - path: src/kneeoa/networks/landmarks.py
      hash: md5
      md5: e041747a80f0a285b28acaa59bdf46b4
      size: 7511
    - path: src/kneeoa/networks/stored.py
      hash: md5
      md5: 7a2ca880c327d48be85f57b3928a51d2
      size: 1218
    - path: src/kneeoa/networks/train_landmarks.py
      hash: md5
      md5: 43183cb03d33553ed39c569e0f1a23f9
      size: 7245
    - path: src/kneeoa/networks/weights/landmarks.safetensors
      hash: md5
      md5: 929a03f245e015c2088047ea10b4fbb7
      size: 3502312
    - path: src/kneeoa/plots/contours.py
      hash: md5
      md5: 22085e23e9e044e7245492aa71199da7
      size: 1741
    - path: src/kneeoa/plots/flow.py
      hash: md5
      md5: 6e40eaa5d1e0be409da3bff21fbf0129
      size: 1301
    - path: src/kneeoa/plots/style.py
      hash: md5
      md5: 22c4afb0ca9f24b27a8ddb171c13cdd0
      size: 1048
    - path: src/kneeoa/result.py
      hash: md5
      md5: f6b9ce408ffd99e543a2e748cb3a5d42
      size: 7290
    - path: src/kneeoa/runtime
      hash: md5
      md5: c2dfd293ccd75c4808abd253a6eee0a9.dir
      size: 26956
      nfiles: 12
    - path: src/kneeoa/sources/locate.py
      hash: md5
      md5: 9ce71faa1b7aef264b2994e4370e7e31
      size: 2837
    - path: src/kneeoa/sources/snapshot.py
      hash: md5
      md5: aa4856c9a511de9ce22b64cb65fb364b
      size: 3251
    - path: src/kneeoa/stats/bootstrap.py
      hash: md5
      md5: d273cfa082f67371829267527d873ba8
      size: 3113
    - path: src/kneeoa/stats/curves.py
      hash: md5
      md5: 86549d10f137f3dd57043dac611775d1
      size: 1019
    - path: src/kneeoa/stats/subgroups.py
      hash: md5
      md5: 3af97f2f640c716c94642121ed976b19
      size: 2230
    - path: src/kneeoa/tables
      hash: md5
      md5: 7980423fa2ac398c079028021b4a7b18.dir
      size: 13823
      nfiles: 4
    - path: weights
      hash: md5
      md5: 958762bcbc096f843105411968823efa.dir
      size: 182
      nfiles: 1
    params:
      params.yaml:
        base:
          seed: 1234
        landmarks:
          weights: train
          max_knees: 20000
          poor_fit_share: 0.1
          windows:
            width_mm: 120.0
            size: 288
            max_excluded_share: 0.05
          design:
            backbone:
              name: resnet18.tv_in1k
              stages: 2
              imagenet: true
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
        snapshots.primary: public
        splits:
          tuning_share: 0.1
          test_share: 0.2
    outs:
    - path: models/landmarks
      hash: md5
      md5: 135447d587e910096a0cd0f98f513153.dir
      size: 3506762
      nfiles: 3
    - path: models/landmarks.provenance.json
      hash: md5
      md5: dbc4ac3982b75c7b9ceb18be550bc890
      size: 2494
    - path: reports/curves/landmarks.csv
      hash: md5
      md5: 4064b79f2777eddf2483ced13c33674f
      size: 1885
    - path: reports/figures/landmarks
      hash: md5
      md5: c6a120741709fb5b8db599a51ba5c09a.dir
      size: 3698867
      nfiles: 3
    - path: reports/metrics/landmarks.json
      hash: md5
      md5: 50139ea4f2f9c4bdbcd6d3e1cc663f5f
      size: 134
    - path: reports/metrics/landmarks.provenance.json
      hash: md5
      md5: dbc4ac3982b75c7b9ceb18be550bc890
      size: 2494
    - path: reports/results/landmarks/result.json
      hash: md5
      md5: ae46ccd0f5205456e079376375ab8ab5
      size: 833
    - path: reports/tables/landmarks
      hash: md5
      md5: 3a5c3d448d48480d6298daad43b5e7d2.dir
      size: 838
      nfiles: 2
  finder:
    cmd: PYTHONPATH=src python -m kneeoa stage finder
    deps:
    - path: data/snapshots/public
      hash: md5
      md5: f35df6076c1139fe4457109865770f31.dir
      size: 528609
      nfiles: 14
    - path: data/tables
      hash: md5
      md5: a989410d42d9272ef54f69184c50d0ba.dir
      size: 564830
      nfiles: 40
    - path: models/landmarks
      hash: md5
      md5: 135447d587e910096a0cd0f98f513153.dir
      size: 3506762
      nfiles: 3
    - path: src/kneeoa/cohorts/attrition.py
      hash: md5
      md5: 3f1472218a97c08112534d9b089acdb5
      size: 790
    - path: src/kneeoa/cohorts/baseline.py
      hash: md5
      md5: 630b563b5e8b0b0b2ec3de4df120fea0
      size: 2700
    - path: src/kneeoa/cohorts/development.py
      hash: md5
      md5: 0f5b19435c1d390d6e80df5dd7fdd14a
      size: 1345
    - path: src/kneeoa/cohorts/splits.py
      hash: md5
      md5: 16a5383782c8955ad997c881e131142b
      size: 1570
    - path: src/kneeoa/imagefiles
      hash: md5
      md5: 4a313a497be1b41e8ed3419a867146cd.dir
      size: 34542
      nfiles: 9
    - path: src/kneeoa/imaging/alignment.py
      hash: md5
      md5: 23a88d42c5d786072515b92367130c3b
      size: 2939
    - path: src/kneeoa/imaging/crops.py
      hash: md5
      md5: 49d6090d8cb0cfeb3005637a6832ddf7
      size: 4125
    - path: src/kneeoa/imaging/joint.py
      hash: md5
      md5: c3e8fcc2bc443bc7455643e3bf9cc7fd
      size: 4002
    - path: src/kneeoa/imaging/prepare.py
      hash: md5
      md5: 30ef6c3763eb003b3bf6979b6c251438
      size: 2071
    - path: src/kneeoa/imaging/reading.py
      hash: md5
      md5: 055f3f4d1ad08496b0800e67512f31fc
      size: 6904
    - path: src/kneeoa/imaging/views.py
      hash: md5
      md5: 63e4677feb84a14d690defddf7abdb67
      size: 2286
    - path: src/kneeoa/imaging/windows.py
      hash: md5
      md5: 030ac29b0bd4d124b15f30f22d02ae78
      size: 3790
    - path: src/kneeoa/learning
      hash: md5
      md5: ef7c4cc4b2a4493e6c601fd39f35d02c.dir
      size: 21613
      nfiles: 10
    - path: src/kneeoa/networks/adopt.py
      hash: md5
      md5: 64713ad9e090d619dd4907180fa7b540
      size: 1363
    - path: src/kneeoa/networks/exposure.py
      hash: md5
      md5: c3bffe66d8834b1a31c7fb2228bc6c1e
      size: 1056
    - path: src/kneeoa/networks/finder.py
      hash: md5
      md5: 96a81b58b37d3711bc31f32d69586bb0
      size: 8460
    - path: src/kneeoa/networks/landmarks.py
      hash: md5
      md5: e041747a80f0a285b28acaa59bdf46b4
      size: 7511
    - path: src/kneeoa/networks/scenes.py
      hash: md5
      md5: b1ceb065c0bce97c077d77727751ec3e
      size: 7237
    - path: src/kneeoa/networks/stored.py
      hash: md5
      md5: 7a2ca880c327d48be85f57b3928a51d2
      size: 1218
    - path: src/kneeoa/networks/train_finder.py
      hash: md5
      md5: 21bf0776d84eadca9cf61d5cf62dacdd
      size: 5556
    - path: src/kneeoa/networks/weights/finder.safetensors
      hash: md5
      md5: fca544ebfb78ddddae8e89f3d26a3c29
      size: 655784
    - path: src/kneeoa/plots/flow.py
      hash: md5
      md5: 6e40eaa5d1e0be409da3bff21fbf0129
      size: 1301
    - path: src/kneeoa/plots/style.py
      hash: md5
      md5: 22c4afb0ca9f24b27a8ddb171c13cdd0
      size: 1048
    - path: src/kneeoa/result.py
      hash: md5
      md5: f6b9ce408ffd99e543a2e748cb3a5d42
      size: 7290
    - path: src/kneeoa/runtime
      hash: md5
      md5: c2dfd293ccd75c4808abd253a6eee0a9.dir
      size: 26956
      nfiles: 12
    - path: src/kneeoa/sources/locate.py
      hash: md5
      md5: 9ce71faa1b7aef264b2994e4370e7e31
      size: 2837
    - path: src/kneeoa/sources/snapshot.py
      hash: md5
      md5: aa4856c9a511de9ce22b64cb65fb364b
      size: 3251
    - path: src/kneeoa/stats/bootstrap.py
      hash: md5
      md5: d273cfa082f67371829267527d873ba8
      size: 3113
    - path: src/kneeoa/stats/curves.py
      hash: md5
      md5: 86549d10f137f3dd57043dac611775d1
      size: 1019
    - path: src/kneeoa/stats/subgroups.py
      hash: md5
      md5: 3af97f2f640c716c94642121ed976b19
      size: 2230
    - path: src/kneeoa/tables
      hash: md5
      md5: 7980423fa2ac398c079028021b4a7b18.dir
      size: 13823
      nfiles: 4
    - path: weights
      hash: md5
      md5: 958762bcbc096f843105411968823efa.dir
      size: 182
      nfiles: 1
    params:
      params.yaml:
        base:
          seed: 1234
        finder:
          weights: shipped
          max_knees: 2500
          windows:
            width_mm: 120.0
            size: 288
            max_excluded_share: 0.05
          train:
            epochs: 40
            batch_size: 32
            learning_rate: 0.004
            weight_decay: 0.02
            optimiser: adamw
            schedule: cosine
            keep_epoch: last
        snapshots.primary: public
        splits:
          tuning_share: 0.1
          test_share: 0.2
    outs:
    - path: models/finder
      hash: md5
      md5: ebb7e26bc8e35a871bbc68852ee54676.dir
      size: 656006
      nfiles: 2
    - path: models/finder.provenance.json
      hash: md5
      md5: bcc634b51c337cd3566d19d9e91f4f5d
      size: 2343
    - path: reports/curves/finder.csv
      hash: md5
      md5: 89267ca4fa229bc26cfb7c14759b3ad1
      size: 62
    - path: reports/figures/finder
      hash: md5
      md5: 1c1980c1166130761c939763e5fffd51.dir
      size: 222
      nfiles: 1
    - path: reports/metrics/finder.json
      hash: md5
      md5: 97f44c13cab67dcd5b5882ff8ec0ff90
      size: 45
    - path: reports/metrics/finder.provenance.json
      hash: md5
      md5: bcc634b51c337cd3566d19d9e91f4f5d
      size: 2343
    - path: reports/results/finder/result.json
      hash: md5
      md5: c03a672e9a81b427345b7f6045bce8a2
      size: 265
    - path: reports/tables/finder
      hash: md5
      md5: 1c1980c1166130761c939763e5fffd51.dir
      size: 222
      nfiles: 1
  locate:
    cmd: PYTHONPATH=src python -m kneeoa stage locate
    deps:
    - path: data/snapshots/none
      hash: md5
      md5: 3b780bfd21a9c9b885a12d87d24e93eb.dir
      size: 74
      nfiles: 1
    - path: data/snapshots/public
      hash: md5
      md5: f35df6076c1139fe4457109865770f31.dir
      size: 528609
      nfiles: 14
    - path: data/tables
      hash: md5
      md5: a989410d42d9272ef54f69184c50d0ba.dir
      size: 564830
      nfiles: 40
    - path: models/finder
      hash: md5
      md5: ebb7e26bc8e35a871bbc68852ee54676.dir
      size: 656006
      nfiles: 2
    - path: src/kneeoa/cohorts/attrition.py
      hash: md5
      md5: 3f1472218a97c08112534d9b089acdb5
      size: 790
    - path: src/kneeoa/cohorts/baseline.py
      hash: md5
      md5: 630b563b5e8b0b0b2ec3de4df120fea0
      size: 2700
    - path: src/kneeoa/imagefiles
      hash: md5
      md5: 4a313a497be1b41e8ed3419a867146cd.dir
      size: 34542
      nfiles: 9
    - path: src/kneeoa/imaging/crops.py
      hash: md5
      md5: 49d6090d8cb0cfeb3005637a6832ddf7
      size: 4125
    - path: src/kneeoa/imaging/reading.py
      hash: md5
      md5: 055f3f4d1ad08496b0800e67512f31fc
      size: 6904
    - path: src/kneeoa/imaging/views.py
      hash: md5
      md5: 63e4677feb84a14d690defddf7abdb67
      size: 2286
    - path: src/kneeoa/learning/saved.py
      hash: md5
      md5: c96fa49a75644b92331bb5e9dc4e593d
      size: 1874
    - path: src/kneeoa/learning/task.py
      hash: md5
      md5: 3f61629b85fcd69b43b9e9c5459ae8e4
      size: 2310
    - path: src/kneeoa/networks/exposure.py
      hash: md5
      md5: c3bffe66d8834b1a31c7fb2228bc6c1e
      size: 1056
    - path: src/kneeoa/networks/finder.py
      hash: md5
      md5: 96a81b58b37d3711bc31f32d69586bb0
      size: 8460
    - path: src/kneeoa/networks/locate.py
      hash: md5
      md5: 9ba9b5c120574ead938d1c59f64ddf2a
      size: 2857
    - path: src/kneeoa/networks/scenes.py
      hash: md5
      md5: b1ceb065c0bce97c077d77727751ec3e
      size: 7237
    - path: src/kneeoa/networks/stored.py
      hash: md5
      md5: 7a2ca880c327d48be85f57b3928a51d2
      size: 1218
    - path: src/kneeoa/runtime
      hash: md5
      md5: c2dfd293ccd75c4808abd253a6eee0a9.dir
      size: 26956
      nfiles: 12
    - path: src/kneeoa/sources/locate.py
      hash: md5
      md5: 9ce71faa1b7aef264b2994e4370e7e31
      size: 2837
    - path: src/kneeoa/sources/snapshot.py
      hash: md5
      md5: aa4856c9a511de9ce22b64cb65fb364b
      size: 3251
    - path: src/kneeoa/tables
      hash: md5
      md5: 7980423fa2ac398c079028021b4a7b18.dir
      size: 13823
      nfiles: 4
    params:
      params.yaml:
        snapshots.external: none
        snapshots.primary: public
    outs:
    - path: data/located
      hash: md5
      md5: 3b9f141dd947da2cc68a59d0106a64f2.dir
      size: 187189
      nfiles: 3
    - path: data/located.provenance.json
      hash: md5
      md5: 19e572adf244a3040aa58c9256dd0373
      size: 1351
  shape_cohort:
    cmd: PYTHONPATH=src python -m kneeoa stage shape_cohort
    deps:
    - path: data/tables
      hash: md5
      md5: a989410d42d9272ef54f69184c50d0ba.dir
      size: 564830
      nfiles: 40
    - path: src/kneeoa/cohorts
      hash: md5
      md5: 0736b8f0a7134f7c1fd93b740f1c5e1c.dir
      size: 12429
      nfiles: 9
    - path: src/kneeoa/runtime
      hash: md5
      md5: c2dfd293ccd75c4808abd253a6eee0a9.dir
      size: 26956
      nfiles: 12
    - path: src/kneeoa/studies/shape/cohort.py
      hash: md5
      md5: eb605e550c4e24585ff00f03d7e73795
      size: 3051
    - path: src/kneeoa/tables
      hash: md5
      md5: 7980423fa2ac398c079028021b4a7b18.dir
      size: 13823
      nfiles: 4
    params:
      params.yaml:
        base:
          seed: 1234
        splits:
          tuning_share: 0.1
          test_share: 0.2
        studies.shape: true
    outs:
    - path: data/cohorts/shape
      hash: md5
      md5: 5b1e28a836f03afd42f240dfacc327be.dir
      size: 40739
      nfiles: 4
    - path: data/cohorts/shape.provenance.json
      hash: md5
      md5: 0b1e179122dc5e059161b4baa3de28e2
      size: 1154
  shape_prepare:
    cmd: PYTHONPATH=src python -m kneeoa stage shape_prepare
    deps:
    - path: data/cohorts/shape
      hash: md5
      md5: 5b1e28a836f03afd42f240dfacc327be.dir
      size: 40739
      nfiles: 4
    - path: data/located
      hash: md5
      md5: 3b9f141dd947da2cc68a59d0106a64f2.dir
      size: 187189
      nfiles: 3
    - path: data/snapshots/none
      hash: md5
      md5: 3b780bfd21a9c9b885a12d87d24e93eb.dir
      size: 74
      nfiles: 1
    - path: data/snapshots/public
      hash: md5
      md5: f35df6076c1139fe4457109865770f31.dir
      size: 528609
      nfiles: 14
    - path: data/tables
      hash: md5
      md5: a989410d42d9272ef54f69184c50d0ba.dir
      size: 564830
      nfiles: 40
    - path: models/landmarks
      hash: md5
      md5: 135447d587e910096a0cd0f98f513153.dir
      size: 3506762
      nfiles: 3
    - path: src/kneeoa/imagefiles
      hash: md5
      md5: 4a313a497be1b41e8ed3419a867146cd.dir
      size: 34542
      nfiles: 9
    - path: src/kneeoa/imaging/alignment.py
      hash: md5
      md5: 23a88d42c5d786072515b92367130c3b
      size: 2939
    - path: src/kneeoa/imaging/crops.py
      hash: md5
      md5: 49d6090d8cb0cfeb3005637a6832ddf7
      size: 4125
    - path: src/kneeoa/imaging/joint.py
      hash: md5
      md5: c3e8fcc2bc443bc7455643e3bf9cc7fd
      size: 4002
    - path: src/kneeoa/imaging/prepare.py
      hash: md5
      md5: 30ef6c3763eb003b3bf6979b6c251438
      size: 2071
    - path: src/kneeoa/imaging/reading.py
      hash: md5
      md5: 055f3f4d1ad08496b0800e67512f31fc
      size: 6904
    - path: src/kneeoa/imaging/views.py
      hash: md5
      md5: 63e4677feb84a14d690defddf7abdb67
      size: 2286
    - path: src/kneeoa/imaging/windows.py
      hash: md5
      md5: 030ac29b0bd4d124b15f30f22d02ae78
      size: 3790
    - path: src/kneeoa/learning
      hash: md5
      md5: ef7c4cc4b2a4493e6c601fd39f35d02c.dir
      size: 21613
      nfiles: 10
    - path: src/kneeoa/networks/exposure.py
      hash: md5
      md5: c3bffe66d8834b1a31c7fb2228bc6c1e
      size: 1056
    - path: src/kneeoa/networks/landmarks.py
      hash: md5
      md5: e041747a80f0a285b28acaa59bdf46b4
      size: 7511
    - path: src/kneeoa/networks/measuring.py
      hash: md5
      md5: 089253d4da76bee332fd7d884aec926f
      size: 1594
    - path: src/kneeoa/networks/stored.py
      hash: md5
      md5: 7a2ca880c327d48be85f57b3928a51d2
      size: 1218
    - path: src/kneeoa/plots/gallery.py
      hash: md5
      md5: ebd5656774a8645db4791e2acce4eb42
      size: 3158
    - path: src/kneeoa/runtime
      hash: md5
      md5: c2dfd293ccd75c4808abd253a6eee0a9.dir
      size: 26956
      nfiles: 12
    - path: src/kneeoa/sources/locate.py
      hash: md5
      md5: 9ce71faa1b7aef264b2994e4370e7e31
      size: 2837
    - path: src/kneeoa/sources/snapshot.py
      hash: md5
      md5: aa4856c9a511de9ce22b64cb65fb364b
      size: 3251
    - path: src/kneeoa/studies/shape/patches.py
      hash: md5
      md5: 8bc910de5ed2396b119785ef43f894f4
      size: 1579
    - path: src/kneeoa/studies/shape/prepare.py
      hash: md5
      md5: b2fd69624beeedf6ae62dcc45abcb98a
      size: 5827
    - path: src/kneeoa/studies/shape/settings.py
      hash: md5
      md5: 3a4e5efb1486891f4b118799a510bdc5
      size: 1409
    - path: src/kneeoa/tables
      hash: md5
      md5: 7980423fa2ac398c079028021b4a7b18.dir
      size: 13823
      nfiles: 4
    params:
      params.yaml:
        shape.prepare:
          landmarks: network
          distances: tibial_width
          patch: medial_margin
          min_confidence: 0.0
          windows:
            width_mm: 120.0
            size: 288
            max_excluded_share: 0.05
          joint_columns: 176
          joint_rows: 72
        snapshots.external: none
        snapshots.primary: public
    outs:
    - path: data/prepared/shape
      hash: md5
      md5: dfadb9e173e6351f33d4a4b3d603481f.dir
      size: 380426390
      nfiles: 209
    - path: data/prepared/shape.provenance.json
      hash: md5
      md5: 4dbc4288419375f1032fd0bc0b278550
      size: 1868
  grader:
    cmd: PYTHONPATH=src python -m kneeoa stage grader
    deps:
    - path: data/located
      hash: md5
      md5: 3b9f141dd947da2cc68a59d0106a64f2.dir
      size: 187189
      nfiles: 3
    - path: data/snapshots/public
      hash: md5
      md5: f35df6076c1139fe4457109865770f31.dir
      size: 528609
      nfiles: 14
    - path: data/tables
      hash: md5
      md5: a989410d42d9272ef54f69184c50d0ba.dir
      size: 564830
      nfiles: 40
    - path: models/landmarks
      hash: md5
      md5: 135447d587e910096a0cd0f98f513153.dir
      size: 3506762
      nfiles: 3
    - path: models/prognosis
      hash: md5
      md5: d478c4d47d03e5b3b6d38a9f125db3f8.dir
      size: 14584646
      nfiles: 2
    - path: src/kneeoa/cohorts
      hash: md5
      md5: 0736b8f0a7134f7c1fd93b740f1c5e1c.dir
      size: 12429
      nfiles: 9
    - path: src/kneeoa/imagefiles
      hash: md5
      md5: abb2f826b53220c77a22a88b4db654a6.dir
      size: 35551
      nfiles: 9
    - path: src/kneeoa/imaging/alignment.py
      hash: md5
      md5: 23a88d42c5d786072515b92367130c3b
      size: 2939
    - path: src/kneeoa/imaging/crops.py
      hash: md5
      md5: 4dda4d6b17959d090db62dd97be965b5
      size: 5073
    - path: src/kneeoa/imaging/joint.py
      hash: md5
      md5: c3e8fcc2bc443bc7455643e3bf9cc7fd
      size: 4002
    - path: src/kneeoa/imaging/prepare.py
      hash: md5
      md5: 30ef6c3763eb003b3bf6979b6c251438
      size: 2071
    - path: src/kneeoa/imaging/reading.py
      hash: md5
      md5: 055f3f4d1ad08496b0800e67512f31fc
      size: 6904
    - path: src/kneeoa/imaging/views.py
      hash: md5
      md5: 0fb6420d07ac3a53f891f3561da16870
      size: 2873
    - path: src/kneeoa/imaging/windows.py
      hash: md5
      md5: 030ac29b0bd4d124b15f30f22d02ae78
      size: 3790
    - path: src/kneeoa/learning
      hash: md5
      md5: eb3146a6c2454a5c14e2f19b1e9d58f7.dir
      size: 23232
      nfiles: 11
    - path: src/kneeoa/networks/adopt.py
      hash: md5
      md5: 64713ad9e090d619dd4907180fa7b540
      size: 1363
    - path: src/kneeoa/networks/calibration.py
      hash: md5
      md5: 112fa525988f81b5199062a0955bb485
      size: 1123
    - path: src/kneeoa/networks/exposure.py
      hash: md5
      md5: c3bffe66d8834b1a31c7fb2228bc6c1e
      size: 1056
    - path: src/kneeoa/networks/graded_knees.py
      hash: md5
      md5: b5b5f7a0fcb0bff0e01ba7dece75377f
      size: 3985
    - path: src/kneeoa/networks/grader.py
      hash: md5
      md5: fe44e54e74048300e8af4fdf34239ffb
      size: 1963
    - path: src/kneeoa/networks/grader_scores.py
      hash: md5
      md5: 5a5b54a5e707a8b1f30448ad3c430756
      size: 4249
    - path: src/kneeoa/networks/landmarks.py
      hash: md5
      md5: e041747a80f0a285b28acaa59bdf46b4
      size: 7511
    - path: src/kneeoa/networks/measuring.py
      hash: md5
      md5: 089253d4da76bee332fd7d884aec926f
      size: 1594
    - path: src/kneeoa/networks/stored.py
      hash: md5
      md5: 7a2ca880c327d48be85f57b3928a51d2
      size: 1218
    - path: src/kneeoa/networks/strip.py
      hash: md5
      md5: 9ee4d9f8e14ae2838c6926907b392c4b
      size: 5314
    - path: src/kneeoa/networks/train_grader.py
      hash: md5
      md5: a142034a33e5db5e9b486b02116206ef
      size: 3118
    - path: src/kneeoa/networks/weights
      hash: md5
      md5: 1aed269322dd0a003537367b767ad65a.dir
      size: 18744727
      nfiles: 4
    - path: src/kneeoa/plots/classification.py
      hash: md5
      md5: 74c83e9cc3af41b19bbe1cb6e8de09e7
      size: 3910
    - path: src/kneeoa/plots/flow.py
      hash: md5
      md5: 6e40eaa5d1e0be409da3bff21fbf0129
      size: 1301
    - path: src/kneeoa/plots/gallery.py
      hash: md5
      md5: ebd5656774a8645db4791e2acce4eb42
      size: 3158
    - path: src/kneeoa/plots/style.py
      hash: md5
      md5: 22c4afb0ca9f24b27a8ddb171c13cdd0
      size: 1048
    - path: src/kneeoa/result.py
      hash: md5
      md5: 8e6ed2b8cd8076ec240741c9c8455590
      size: 7459
    - path: src/kneeoa/runtime
      hash: md5
      md5: dd839b5ce800b35901accbf09e814d69.dir
      size: 27049
      nfiles: 12
    - path: src/kneeoa/sources/locate.py
      hash: md5
      md5: 9ce71faa1b7aef264b2994e4370e7e31
      size: 2837
    - path: src/kneeoa/sources/snapshot.py
      hash: md5
      md5: aa4856c9a511de9ce22b64cb65fb364b
      size: 3251
    - path: src/kneeoa/stats/agreement.py
      hash: md5
      md5: bbc5fe67e5f81f04a8c5ebe2898be7f6
      size: 911
    - path: src/kneeoa/stats/bootstrap.py
      hash: md5
      md5: d273cfa082f67371829267527d873ba8
      size: 3113
    - path: src/kneeoa/stats/curves.py
      hash: md5
      md5: 86549d10f137f3dd57043dac611775d1
      size: 1019
    - path: src/kneeoa/stats/discrimination.py
      hash: md5
      md5: 526044d4d304cae83418ddff5b174bfd
      size: 3901
    - path: src/kneeoa/stats/subgroups.py
      hash: md5
      md5: 3af97f2f640c716c94642121ed976b19
      size: 2230
    - path: src/kneeoa/tables
      hash: md5
      md5: 7980423fa2ac398c079028021b4a7b18.dir
      size: 13823
      nfiles: 4
    - path: weights
      hash: md5
      md5: 958762bcbc096f843105411968823efa.dir
      size: 182
      nfiles: 1
    params:
      params.yaml:
        base:
          seed: 1234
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
        grader:
          weights: train
          folds: 5
          windows:
            width_mm: 120.0
            size: 288
            max_excluded_share: 0.05
          design:
            backbone:
              name: efficientnet_b0.ra_in1k
              stages: 3
              imagenet: true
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
        snapshots.primary: public
        splits:
          tuning_share: 0.1
          test_share: 0.2
    outs:
    - path: data/predictions/grader
      hash: md5
      md5: 3fdcf2bff6c0a5285fdf9a37ef78fa85.dir
      size: 78994
      nfiles: 2
    - path: models/grader
      hash: md5
      md5: 766d22f7ee28bf5b3dd3ecab04fc03cf.dir
      size: 18192898
      nfiles: 2
    - path: models/grader.provenance.json
      hash: md5
      md5: 9753c6d31bf88a0153ad9f589575de59
      size: 4292
    - path: reports/curves/grader.csv
      hash: md5
      md5: 84b9c0fc6c81f25b120a3c90b862c08d
      size: 796
    - path: reports/figures/grader
      hash: md5
      md5: 1f3dda523761c72063b275f2c3959173.dir
      size: 157375
      nfiles: 5
    - path: reports/metrics/grader.json
      hash: md5
      md5: a227a0b8f5f578e54438f640f6b1efdd
      size: 132
    - path: reports/metrics/grader.provenance.json
      hash: md5
      md5: 9753c6d31bf88a0153ad9f589575de59
      size: 4292
    - path: reports/results/grader/result.json
      hash: md5
      md5: fd96cf5c3586dd594f373928ad59c224
      size: 2136
    - path: reports/tables/grader
      hash: md5
      md5: 159a80c2d4f0b3bc9ca92143962b9be6.dir
      size: 3056
      nfiles: 6
  survival:
    cmd: PYTHONPATH=src python -m kneeoa stage survival
    deps:
    - path: data/predictions/grader
      hash: md5
      md5: 7c7fa65df87be80528a9382911e4c36f.dir
      size: 103821
      nfiles: 4
    - path: data/tables
      hash: md5
      md5: a989410d42d9272ef54f69184c50d0ba.dir
      size: 564830
      nfiles: 40
    - path: src/kneeoa/cohorts/attrition.py
      hash: md5
      md5: 3f1472218a97c08112534d9b089acdb5
      size: 790
    - path: src/kneeoa/cohorts/baseline.py
      hash: md5
      md5: 630b563b5e8b0b0b2ec3de4df120fea0
      size: 2700
    - path: src/kneeoa/plots/flow.py
      hash: md5
      md5: 6e40eaa5d1e0be409da3bff21fbf0129
      size: 1301
    - path: src/kneeoa/plots/style.py
      hash: md5
      md5: 22c4afb0ca9f24b27a8ddb171c13cdd0
      size: 1048
    - path: src/kneeoa/result.py
      hash: md5
      md5: f6b9ce408ffd99e543a2e748cb3a5d42
      size: 7290
    - path: src/kneeoa/runtime
      hash: md5
      md5: c2dfd293ccd75c4808abd253a6eee0a9.dir
      size: 26956
      nfiles: 12
    - path: src/kneeoa/stats/bootstrap.py
      hash: md5
      md5: d273cfa082f67371829267527d873ba8
      size: 3113
    - path: src/kneeoa/stats/curves.py
      hash: md5
      md5: 86549d10f137f3dd57043dac611775d1
      size: 1019
    - path: src/kneeoa/stats/discrimination.py
      hash: md5
      md5: 526044d4d304cae83418ddff5b174bfd
      size: 3901
    - path: src/kneeoa/stats/subgroups.py
      hash: md5
      md5: 3af97f2f640c716c94642121ed976b19
      size: 2230
    - path: src/kneeoa/stats/survival.py
      hash: md5
      md5: 034a3352ecd15ff826877d1ccca24994
      size: 1627
    - path: src/kneeoa/studies/survival
      hash: md5
      md5: b41849778112aca4524de1f35fc43e09.dir
      size: 11942
      nfiles: 3
    - path: src/kneeoa/tables
      hash: md5
      md5: 7980423fa2ac398c079028021b4a7b18.dir
      size: 13823
      nfiles: 4
    params:
      params.yaml:
        base:
          seed: 1234
        studies.survival: true
        survival:
          months:
          - 24
          - 60
          - 96
          bootstrap_draws: 2000
    outs:
    - path: reports/figures/survival
      hash: md5
      md5: 124145b4164716a4f354cc1875cffcac.dir
      size: 178467
      nfiles: 5
    - path: reports/metrics/survival.json
      hash: md5
      md5: 8fa24ebd3ded8b62c19cde58d74299fc
      size: 138
    - path: reports/metrics/survival.provenance.json
      hash: md5
      md5: cd9ac10116fe9bb288a4ef6bdda32fad
      size: 1617
    - path: reports/results/survival/result.json
      hash: md5
      md5: e39bc41b3fcca1c21ea99823600c36f8
      size: 1911
    - path: reports/tables/survival
      hash: md5
      md5: 5e19bea58fd6a0cfc310afce71f986d1.dir
      size: 990
      nfiles: 5
  shape_train:
    cmd: PYTHONPATH=src python -m kneeoa stage shape_train
    deps:
    - path: data/prepared/shape
      hash: md5
      md5: dfadb9e173e6351f33d4a4b3d603481f.dir
      size: 380426390
      nfiles: 209
    - path: src/kneeoa/cohorts/development.py
      hash: md5
      md5: 0f5b19435c1d390d6e80df5dd7fdd14a
      size: 1345
    - path: src/kneeoa/cohorts/splits.py
      hash: md5
      md5: 16a5383782c8955ad997c881e131142b
      size: 1570
    - path: src/kneeoa/imagefiles
      hash: md5
      md5: 4a313a497be1b41e8ed3419a867146cd.dir
      size: 34542
      nfiles: 9
    - path: src/kneeoa/imaging/alignment.py
      hash: md5
      md5: 23a88d42c5d786072515b92367130c3b
      size: 2939
    - path: src/kneeoa/imaging/crops.py
      hash: md5
      md5: 49d6090d8cb0cfeb3005637a6832ddf7
      size: 4125
    - path: src/kneeoa/imaging/joint.py
      hash: md5
      md5: c3e8fcc2bc443bc7455643e3bf9cc7fd
      size: 4002
    - path: src/kneeoa/imaging/prepare.py
      hash: md5
      md5: 30ef6c3763eb003b3bf6979b6c251438
      size: 2071
    - path: src/kneeoa/imaging/reading.py
      hash: md5
      md5: 055f3f4d1ad08496b0800e67512f31fc
      size: 6904
    - path: src/kneeoa/imaging/windows.py
      hash: md5
      md5: 030ac29b0bd4d124b15f30f22d02ae78
      size: 3790
    - path: src/kneeoa/learning
      hash: md5
      md5: ef7c4cc4b2a4493e6c601fd39f35d02c.dir
      size: 21613
      nfiles: 10
    - path: src/kneeoa/runtime
      hash: md5
      md5: c2dfd293ccd75c4808abd253a6eee0a9.dir
      size: 26956
      nfiles: 12
    - path: src/kneeoa/sources/locate.py
      hash: md5
      md5: 9ce71faa1b7aef264b2994e4370e7e31
      size: 2837
    - path: src/kneeoa/sources/snapshot.py
      hash: md5
      md5: aa4856c9a511de9ce22b64cb65fb364b
      size: 3251
    - path: src/kneeoa/stats/discrimination.py
      hash: md5
      md5: 526044d4d304cae83418ddff5b174bfd
      size: 3901
    - path: src/kneeoa/studies/shape/baselines.py
      hash: md5
      md5: 2c676594e4dd28bb17e9850ad93b9085
      size: 1331
    - path: src/kneeoa/studies/shape/networks.py
      hash: md5
      md5: 2f5b55ad3e4e128af74ae05204ba43f7
      size: 5636
    - path: src/kneeoa/studies/shape/patches.py
      hash: md5
      md5: 8bc910de5ed2396b119785ef43f894f4
      size: 1579
    - path: src/kneeoa/studies/shape/sensitivity.py
      hash: md5
      md5: 2238f8f707cd30c7d2bbefa612d11dae
      size: 1638
    - path: src/kneeoa/studies/shape/settings.py
      hash: md5
      md5: 3a4e5efb1486891f4b118799a510bdc5
      size: 1409
    - path: src/kneeoa/studies/shape/train.py
      hash: md5
      md5: 5d4bd2ed59b8958da037dc39c1638978
      size: 6216
    - path: src/kneeoa/tables
      hash: md5
      md5: 7980423fa2ac398c079028021b4a7b18.dir
      size: 13823
      nfiles: 4
    params:
      params.yaml:
        base:
          seed: 1234
        shape.networks:
          backbone:
            name: resnet18.tv_in1k
            stages: 3
            imagenet: true
          whitening_floor: 0.01
          distance_noise: 0.001
          standardise_patches: true
          scale_test_patches: crop
          choose_epoch_on: held_out
          margins: true
          whole_joint: true
        shape.train:
          epochs: 20
          batch_size: 64
          learning_rate: 0.002
          weight_decay: 0.05
          optimiser: adamw
          schedule: cosine
          keep_epoch: best_loss
        shape.train_joint:
          epochs: 4
          batch_size: 32
          learning_rate: 0.0007
          weight_decay: 0.05
          optimiser: adamw
          schedule: cosine
          keep_epoch: best_loss
    outs:
    - path: data/predictions/shape
      hash: md5
      md5: 3ac3d15588e2d891db5328a80b09e6df.dir
      size: 139680
      nfiles: 5
    - path: models/shape
      hash: md5
      md5: cb0a513aba0599b581a8c12a4b5119e9.dir
      size: 32055502
      nfiles: 7
    - path: models/shape.provenance.json
      hash: md5
      md5: 6e6624a9e7a414d9c31a398958288782
      size: 2061
    - path: reports/curves/shape_train.csv
      hash: md5
      md5: 3b8799d38ab9af24ab4fde7c0ebc7bd4
      size: 3107
  shape_evaluate:
    cmd: PYTHONPATH=src python -m kneeoa stage shape_evaluate
    deps:
    - path: data/cohorts/shape
      hash: md5
      md5: 5b1e28a836f03afd42f240dfacc327be.dir
      size: 40739
      nfiles: 4
    - path: data/predictions/shape
      hash: md5
      md5: 3ac3d15588e2d891db5328a80b09e6df.dir
      size: 139680
      nfiles: 5
    - path: data/prepared/shape
      hash: md5
      md5: dfadb9e173e6351f33d4a4b3d603481f.dir
      size: 380426390
      nfiles: 209
    - path: data/tables
      hash: md5
      md5: a989410d42d9272ef54f69184c50d0ba.dir
      size: 564830
      nfiles: 40
    - path: src/kneeoa/cohorts/development.py
      hash: md5
      md5: 0f5b19435c1d390d6e80df5dd7fdd14a
      size: 1345
    - path: src/kneeoa/cohorts/splits.py
      hash: md5
      md5: 16a5383782c8955ad997c881e131142b
      size: 1570
    - path: src/kneeoa/imagefiles
      hash: md5
      md5: 4a313a497be1b41e8ed3419a867146cd.dir
      size: 34542
      nfiles: 9
    - path: src/kneeoa/imaging/alignment.py
      hash: md5
      md5: 23a88d42c5d786072515b92367130c3b
      size: 2939
    - path: src/kneeoa/imaging/crops.py
      hash: md5
      md5: 49d6090d8cb0cfeb3005637a6832ddf7
      size: 4125
    - path: src/kneeoa/imaging/joint.py
      hash: md5
      md5: c3e8fcc2bc443bc7455643e3bf9cc7fd
      size: 4002
    - path: src/kneeoa/imaging/prepare.py
      hash: md5
      md5: 30ef6c3763eb003b3bf6979b6c251438
      size: 2071
    - path: src/kneeoa/imaging/reading.py
      hash: md5
      md5: 055f3f4d1ad08496b0800e67512f31fc
      size: 6904
    - path: src/kneeoa/imaging/windows.py
      hash: md5
      md5: 030ac29b0bd4d124b15f30f22d02ae78
      size: 3790
    - path: src/kneeoa/learning/settings.py
      hash: md5
      md5: 8edb52ad02032d1c87961a6e487fda52
      size: 853
    - path: src/kneeoa/plots/classification.py
      hash: md5
      md5: 74c83e9cc3af41b19bbe1cb6e8de09e7
      size: 3910
    - path: src/kneeoa/plots/contours.py
      hash: md5
      md5: 22085e23e9e044e7245492aa71199da7
      size: 1741
    - path: src/kneeoa/plots/flow.py
      hash: md5
      md5: 6e40eaa5d1e0be409da3bff21fbf0129
      size: 1301
    - path: src/kneeoa/plots/style.py
      hash: md5
      md5: 22c4afb0ca9f24b27a8ddb171c13cdd0
      size: 1048
    - path: src/kneeoa/result.py
      hash: md5
      md5: f6b9ce408ffd99e543a2e748cb3a5d42
      size: 7290
    - path: src/kneeoa/runtime
      hash: md5
      md5: c2dfd293ccd75c4808abd253a6eee0a9.dir
      size: 26956
      nfiles: 12
    - path: src/kneeoa/sources/locate.py
      hash: md5
      md5: 9ce71faa1b7aef264b2994e4370e7e31
      size: 2837
    - path: src/kneeoa/sources/snapshot.py
      hash: md5
      md5: aa4856c9a511de9ce22b64cb65fb364b
      size: 3251
    - path: src/kneeoa/stats/bootstrap.py
      hash: md5
      md5: d273cfa082f67371829267527d873ba8
      size: 3113
    - path: src/kneeoa/stats/curves.py
      hash: md5
      md5: 86549d10f137f3dd57043dac611775d1
      size: 1019
    - path: src/kneeoa/stats/discrimination.py
      hash: md5
      md5: 526044d4d304cae83418ddff5b174bfd
      size: 3901
    - path: src/kneeoa/stats/subgroups.py
      hash: md5
      md5: 3af97f2f640c716c94642121ed976b19
      size: 2230
    - path: src/kneeoa/studies/shape/evaluate.py
      hash: md5
      md5: c3d73cd65d0f95c8332e164a5c097306
      size: 6850
    - path: src/kneeoa/studies/shape/figures.py
      hash: md5
      md5: 6c604e7056d2b134fd6675f8d9de2dfd
      size: 4214
    - path: src/kneeoa/studies/shape/methods.py
      hash: md5
      md5: 14cbae3526d472d88aa8db3cb1b7ca61
      size: 2869
    - path: src/kneeoa/studies/shape/patches.py
      hash: md5
      md5: 8bc910de5ed2396b119785ef43f894f4
      size: 1579
    - path: src/kneeoa/studies/shape/settings.py
      hash: md5
      md5: 3a4e5efb1486891f4b118799a510bdc5
      size: 1409
    - path: src/kneeoa/tables
      hash: md5
      md5: 7980423fa2ac398c079028021b4a7b18.dir
      size: 13823
      nfiles: 4
    params:
      params.yaml:
        base:
          seed: 1234
        shape.evaluate:
          bootstrap_draws: 5000
    outs:
    - path: reports/figures/shape
      hash: md5
      md5: e51313530a60ff3fac4c748245d327cb.dir
      size: 869470
      nfiles: 11
    - path: reports/metrics/shape.json
      hash: md5
      md5: 2700af8028f3afe9afbfb8f4de474d7f
      size: 427
    - path: reports/metrics/shape.provenance.json
      hash: md5
      md5: 51938b80a526a298f5e7d73f4fc26d1a
      size: 1713
    - path: reports/results/shape/result.json
      hash: md5
      md5: 9c5e24e6b593275d9572d09bc8809fe0
      size: 4424
    - path: reports/tables/shape
      hash: md5
      md5: df6087e8e08c66818e984d9c80eddc5e.dir
      size: 7045
      nfiles: 13
