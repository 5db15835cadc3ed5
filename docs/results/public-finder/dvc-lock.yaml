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
      md5: 5b46e49905ca17d71306eb5bec5516de.dir
      size: 513773
      nfiles: 13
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
      md5: 962cded3d81d9d44fd8ff05ad099ba3e.dir
      size: 125648
      nfiles: 30
    - path: src/kneeoa/tables
      hash: md5
      md5: 943f46fa97d42355b3ac953e08c6d320.dir
      size: 12640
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
      md5: f87811e4494921fa18f6519bff8c9743.dir
      size: 533484
      nfiles: 31
    - path: data/tables.provenance.json
      hash: md5
      md5: 55aad1f1b7afa04bed18cca147945026
      size: 1276
  landmarks:
    cmd: PYTHONPATH=src python -m kneeoa stage landmarks
    deps:
    - path: data/snapshots/public
      hash: md5
      md5: 5b46e49905ca17d71306eb5bec5516de.dir
      size: 513773
      nfiles: 13
    - path: data/tables
      hash: md5
      md5: f87811e4494921fa18f6519bff8c9743.dir
      size: 533484
      nfiles: 31
    - path: src/kneeoa/cohorts
      hash: md5
      md5: cbd9c429f1fc344f8a7e37c7bdabbfea.dir
      size: 8466
      nfiles: 7
    - path: src/kneeoa/imagefiles
      hash: md5
      md5: 334036118bc6037328bdc1b9d9df1502.dir
      size: 26935
      nfiles: 8
    - path: src/kneeoa/imaging
      hash: md5
      md5: 5c345349facd79200cf16a1f0197f662.dir
      size: 23310
      nfiles: 8
    - path: src/kneeoa/learning
      hash: md5
      md5: 64dffd525b73b729c73aa6e83c79fc6f.dir
      size: 16586
      nfiles: 9
    - path: src/kneeoa/networks/exposure.py
      hash: md5
      md5: c3bffe66d8834b1a31c7fb2228bc6c1e
      size: 1056
    - path: src/kneeoa/networks/landmarks.py
      hash: md5
      md5: 92f1848be20035a45b1db771ff1e38e5
      size: 6532
    - path: src/kneeoa/networks/stored.py
      hash: md5
      md5: 9550c06203691c42b80810d5348d31c6
      size: 1850
    - path: src/kneeoa/networks/train_landmarks.py
      hash: md5
      md5: 9a91eb0de34944765183ba2c31091df8
      size: 6927
    - path: src/kneeoa/networks/weights
      hash: md5
      md5: bd4ac2652eb354a135551947f1a42250.dir
      size: 12
      nfiles: 1
    - path: src/kneeoa/plots/contours.py
      hash: md5
      md5: 22085e23e9e044e7245492aa71199da7
      size: 1741
    - path: src/kneeoa/plots/style.py
      hash: md5
      md5: 22c4afb0ca9f24b27a8ddb171c13cdd0
      size: 1048
    - path: src/kneeoa/result.py
      hash: md5
      md5: 53b6785e4b6623e4757356397447e279
      size: 3115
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
      md5: e8e298591f1cc14a701d51d7c8483a4a
      size: 3194
    - path: src/kneeoa/stats/bootstrap.py
      hash: md5
      md5: cf8cdabc7d0e7fb87322e9983174b659
      size: 2931
    - path: src/kneeoa/tables
      hash: md5
      md5: 943f46fa97d42355b3ac953e08c6d320.dir
      size: 12640
      nfiles: 4
    - path: weights
      hash: md5
      md5: 95e266607c97562f9a84270fa5f9c8f1.dir
      size: 189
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
      md5: ce0b94d17cabf912f6f83c40e082d3e1.dir
      size: 3502534
      nfiles: 2
    - path: models/landmarks.provenance.json
      hash: md5
      md5: fde4e21846914cb03e6e7b6efa55949e
      size: 2254
    - path: reports/figures/landmarks
      hash: md5
      md5: 29e0995041341449d381b2ba1402bda7.dir
      size: 3705361
      nfiles: 3
    - path: reports/metrics/landmarks.json
      hash: md5
      md5: a855d8dc4173ebef2145499c2fae90f9
      size: 133
    - path: reports/metrics/landmarks.provenance.json
      hash: md5
      md5: fde4e21846914cb03e6e7b6efa55949e
      size: 2254
    - path: reports/results/landmarks/result.json
      hash: md5
      md5: c322d7484d3bdb1d5f5f9423b000c024
      size: 880
    - path: reports/tables/landmarks
      hash: md5
      md5: 0139ed7678af67ae0b1ae1b4be7140c9.dir
      size: 1848
      nfiles: 3
  finder:
    cmd: PYTHONPATH=src python -m kneeoa stage finder
    deps:
    - path: data/snapshots/public
      hash: md5
      md5: 5b46e49905ca17d71306eb5bec5516de.dir
      size: 513773
      nfiles: 13
    - path: data/tables
      hash: md5
      md5: f87811e4494921fa18f6519bff8c9743.dir
      size: 533484
      nfiles: 31
    - path: models/landmarks
      hash: md5
      md5: ce0b94d17cabf912f6f83c40e082d3e1.dir
      size: 3502534
      nfiles: 2
    - path: src/kneeoa/cohorts
      hash: md5
      md5: cbd9c429f1fc344f8a7e37c7bdabbfea.dir
      size: 8466
      nfiles: 7
    - path: src/kneeoa/imagefiles
      hash: md5
      md5: 334036118bc6037328bdc1b9d9df1502.dir
      size: 26935
      nfiles: 8
    - path: src/kneeoa/imaging
      hash: md5
      md5: 77982a20d7c81e9bd823405765cc0324.dir
      size: 23314
      nfiles: 8
    - path: src/kneeoa/learning
      hash: md5
      md5: da2edf8b375f417e5fd7c57e487cd992.dir
      size: 16631
      nfiles: 9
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
      md5: 92f1848be20035a45b1db771ff1e38e5
      size: 6532
    - path: src/kneeoa/networks/scenes.py
      hash: md5
      md5: b1ceb065c0bce97c077d77727751ec3e
      size: 7237
    - path: src/kneeoa/networks/stored.py
      hash: md5
      md5: 9550c06203691c42b80810d5348d31c6
      size: 1850
    - path: src/kneeoa/networks/train_finder.py
      hash: md5
      md5: 35f3d01752ed77cf95220bd66344b93d
      size: 5786
    - path: src/kneeoa/networks/weights
      hash: md5
      md5: 14e53a2fe044f11d6ae210c8410ac380.dir
      size: 497
      nfiles: 1
    - path: src/kneeoa/plots/style.py
      hash: md5
      md5: 22c4afb0ca9f24b27a8ddb171c13cdd0
      size: 1048
    - path: src/kneeoa/result.py
      hash: md5
      md5: 0d4f548a99fed04942721eb3ee00135a
      size: 3856
    - path: src/kneeoa/runtime
      hash: md5
      md5: c05e3ae7cd65f5d6ffbcdd603b2c4070.dir
      size: 14323
      nfiles: 8
    - path: src/kneeoa/sources/locate.py
      hash: md5
      md5: 9ce71faa1b7aef264b2994e4370e7e31
      size: 2837
    - path: src/kneeoa/sources/snapshot.py
      hash: md5
      md5: e8e298591f1cc14a701d51d7c8483a4a
      size: 3194
    - path: src/kneeoa/tables
      hash: md5
      md5: 943f46fa97d42355b3ac953e08c6d320.dir
      size: 12640
      nfiles: 4
    - path: weights
      hash: md5
      md5: 95e266607c97562f9a84270fa5f9c8f1.dir
      size: 189
      nfiles: 1
    params:
      params.yaml:
        base:
          seed: 1234
        finder:
          weights: train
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
      md5: 8c0dd2098e30f2b948eb577001c43af8.dir
      size: 656006
      nfiles: 2
    - path: models/finder.provenance.json
      hash: md5
      md5: c73dfdeb4ff2c0f1b0a992705747e303
      size: 2134
    - path: reports/figures/finder
      hash: md5
      md5: 3899ccf58ac0036ebbf6908c5b56d11e.dir
      size: 222
      nfiles: 1
    - path: reports/metrics/finder.json
      hash: md5
      md5: 5f3dc74a5bf88b980d7c861363cbc14b
      size: 178
    - path: reports/metrics/finder.provenance.json
      hash: md5
      md5: c73dfdeb4ff2c0f1b0a992705747e303
      size: 2134
    - path: reports/results/finder/result.json
      hash: md5
      md5: 824e654f6aacc3f76ce0c1baa7198580
      size: 521
    - path: reports/tables/finder
      hash: md5
      md5: 1a1cb5f6c18d6cd5a9af0ec7ac1afce5.dir
      size: 1204
      nfiles: 3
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
      md5: 5b46e49905ca17d71306eb5bec5516de.dir
      size: 513773
      nfiles: 13
    - path: data/tables
      hash: md5
      md5: f87811e4494921fa18f6519bff8c9743.dir
      size: 533484
      nfiles: 31
    - path: models/finder
      hash: md5
      md5: 8c0dd2098e30f2b948eb577001c43af8.dir
      size: 656006
      nfiles: 2
    - path: src/kneeoa/cohorts/baseline.py
      hash: md5
      md5: 2e1b95968cf8bf0ee9bd6a5bdffd1bc9
      size: 1661
    - path: src/kneeoa/imagefiles
      hash: md5
      md5: 334036118bc6037328bdc1b9d9df1502.dir
      size: 26935
      nfiles: 8
    - path: src/kneeoa/imaging
      hash: md5
      md5: 77982a20d7c81e9bd823405765cc0324.dir
      size: 23314
      nfiles: 8
    - path: src/kneeoa/learning
      hash: md5
      md5: da2edf8b375f417e5fd7c57e487cd992.dir
      size: 16631
      nfiles: 9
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
      md5: 50cdfe0cac961c969eec6263ee8c7747
      size: 2754
    - path: src/kneeoa/networks/scenes.py
      hash: md5
      md5: b1ceb065c0bce97c077d77727751ec3e
      size: 7237
    - path: src/kneeoa/networks/stored.py
      hash: md5
      md5: 9550c06203691c42b80810d5348d31c6
      size: 1850
    - path: src/kneeoa/runtime
      hash: md5
      md5: c05e3ae7cd65f5d6ffbcdd603b2c4070.dir
      size: 14323
      nfiles: 8
    - path: src/kneeoa/sources/locate.py
      hash: md5
      md5: 9ce71faa1b7aef264b2994e4370e7e31
      size: 2837
    - path: src/kneeoa/sources/snapshot.py
      hash: md5
      md5: e8e298591f1cc14a701d51d7c8483a4a
      size: 3194
    - path: src/kneeoa/tables
      hash: md5
      md5: 943f46fa97d42355b3ac953e08c6d320.dir
      size: 12640
      nfiles: 4
    params:
      params.yaml:
        snapshots.external: none
        snapshots.primary: public
    outs:
    - path: data/located
      hash: md5
      md5: 96d5202f8b0dd8bd311c8cf52173b5e7.dir
      size: 187189
      nfiles: 3
    - path: data/located.provenance.json
      hash: md5
      md5: 9d26639817643639ca25eb8a21234460
      size: 1245
  shape_cohort:
    cmd: PYTHONPATH=src python -m kneeoa stage shape_cohort
    deps:
    - path: data/tables
      hash: md5
      md5: f87811e4494921fa18f6519bff8c9743.dir
      size: 533484
      nfiles: 31
    - path: src/kneeoa/cohorts
      hash: md5
      md5: cbd9c429f1fc344f8a7e37c7bdabbfea.dir
      size: 8466
      nfiles: 7
    - path: src/kneeoa/runtime
      hash: md5
      md5: c05e3ae7cd65f5d6ffbcdd603b2c4070.dir
      size: 14323
      nfiles: 8
    - path: src/kneeoa/studies/shape/cohort.py
      hash: md5
      md5: e71803c577ca68731f4bb6be532bed7a
      size: 2962
    - path: src/kneeoa/tables
      hash: md5
      md5: 943f46fa97d42355b3ac953e08c6d320.dir
      size: 12640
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
      md5: 109f207763d3979fd3c5a4011e101820.dir
      size: 40739
      nfiles: 4
    - path: data/cohorts/shape.provenance.json
      hash: md5
      md5: 955c37e8ec54914f600447b27a73de5b
      size: 1048
  shape_prepare:
    cmd: PYTHONPATH=src python -m kneeoa stage shape_prepare
    deps:
    - path: data/cohorts/shape
      hash: md5
      md5: 109f207763d3979fd3c5a4011e101820.dir
      size: 40739
      nfiles: 4
    - path: data/located
      hash: md5
      md5: 96d5202f8b0dd8bd311c8cf52173b5e7.dir
      size: 187189
      nfiles: 3
    - path: data/snapshots/none
      hash: md5
      md5: 3b780bfd21a9c9b885a12d87d24e93eb.dir
      size: 74
      nfiles: 1
    - path: data/snapshots/public
      hash: md5
      md5: 5b46e49905ca17d71306eb5bec5516de.dir
      size: 513773
      nfiles: 13
    - path: data/tables
      hash: md5
      md5: f87811e4494921fa18f6519bff8c9743.dir
      size: 533484
      nfiles: 31
    - path: models/landmarks
      hash: md5
      md5: ce0b94d17cabf912f6f83c40e082d3e1.dir
      size: 3502534
      nfiles: 2
    - path: src/kneeoa/imagefiles
      hash: md5
      md5: 334036118bc6037328bdc1b9d9df1502.dir
      size: 26935
      nfiles: 8
    - path: src/kneeoa/imaging
      hash: md5
      md5: 77982a20d7c81e9bd823405765cc0324.dir
      size: 23314
      nfiles: 8
    - path: src/kneeoa/learning
      hash: md5
      md5: da2edf8b375f417e5fd7c57e487cd992.dir
      size: 16631
      nfiles: 9
    - path: src/kneeoa/networks/exposure.py
      hash: md5
      md5: c3bffe66d8834b1a31c7fb2228bc6c1e
      size: 1056
    - path: src/kneeoa/networks/landmarks.py
      hash: md5
      md5: 92f1848be20035a45b1db771ff1e38e5
      size: 6532
    - path: src/kneeoa/networks/stored.py
      hash: md5
      md5: 9550c06203691c42b80810d5348d31c6
      size: 1850
    - path: src/kneeoa/runtime
      hash: md5
      md5: c05e3ae7cd65f5d6ffbcdd603b2c4070.dir
      size: 14323
      nfiles: 8
    - path: src/kneeoa/sources/locate.py
      hash: md5
      md5: 9ce71faa1b7aef264b2994e4370e7e31
      size: 2837
    - path: src/kneeoa/sources/snapshot.py
      hash: md5
      md5: e8e298591f1cc14a701d51d7c8483a4a
      size: 3194
    - path: src/kneeoa/studies/shape/patches.py
      hash: md5
      md5: cd07f8067d4df8bc20d30a3433ab0acc
      size: 1182
    - path: src/kneeoa/studies/shape/prepare.py
      hash: md5
      md5: 09c0fac4900b3de824620a6b3d119c56
      size: 5948
    - path: src/kneeoa/studies/shape/settings.py
      hash: md5
      md5: 98027d1b06016a2b4f4fbe2a24fa565a
      size: 1251
    - path: src/kneeoa/tables
      hash: md5
      md5: 943f46fa97d42355b3ac953e08c6d320.dir
      size: 12640
      nfiles: 4
    params:
      params.yaml:
        shape.prepare:
          landmarks: network
          distances: tibial_width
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
      md5: bcc32f7d354ba8c0c3d8c49d1e28c4b5.dir
      size: 378367639
      nfiles: 7
    - path: data/prepared/shape.provenance.json
      hash: md5
      md5: aa1905af0d4c7133da19acf43e929704
      size: 1730
  shape_train:
    cmd: PYTHONPATH=src python -m kneeoa stage shape_train
    deps:
    - path: data/prepared/shape
      hash: md5
      md5: bcc32f7d354ba8c0c3d8c49d1e28c4b5.dir
      size: 378367639
      nfiles: 7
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
      md5: b0d73bd46fb4aef52ff8a99e1e885b42.dir
      size: 27230
      nfiles: 8
    - path: src/kneeoa/imaging
      hash: md5
      md5: 77982a20d7c81e9bd823405765cc0324.dir
      size: 23314
      nfiles: 8
    - path: src/kneeoa/learning
      hash: md5
      md5: da2edf8b375f417e5fd7c57e487cd992.dir
      size: 16631
      nfiles: 9
    - path: src/kneeoa/runtime
      hash: md5
      md5: c05e3ae7cd65f5d6ffbcdd603b2c4070.dir
      size: 14323
      nfiles: 8
    - path: src/kneeoa/sources/locate.py
      hash: md5
      md5: 9ce71faa1b7aef264b2994e4370e7e31
      size: 2837
    - path: src/kneeoa/sources/snapshot.py
      hash: md5
      md5: d02d70602b38867d45a44fd96196ec11
      size: 3226
    - path: src/kneeoa/stats/discrimination.py
      hash: md5
      md5: 526044d4d304cae83418ddff5b174bfd
      size: 3901
    - path: src/kneeoa/studies/shape/baselines.py
      hash: md5
      md5: 44295e4b3b5f58ce6dff61489e93e123
      size: 1278
    - path: src/kneeoa/studies/shape/networks.py
      hash: md5
      md5: c7d9fc8e89cc30a40bfabfde4f3c2905
      size: 5260
    - path: src/kneeoa/studies/shape/patches.py
      hash: md5
      md5: cd07f8067d4df8bc20d30a3433ab0acc
      size: 1182
    - path: src/kneeoa/studies/shape/settings.py
      hash: md5
      md5: 508f23785afbcf894004e75fd3343fd8
      size: 1308
    - path: src/kneeoa/studies/shape/train.py
      hash: md5
      md5: 88b48c3793f743223deb259492441a15
      size: 7242
    - path: src/kneeoa/tables
      hash: md5
      md5: 943f46fa97d42355b3ac953e08c6d320.dir
      size: 12640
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
      md5: 1c9bf341f251e02f9473701132d44dbb.dir
      size: 139458
      nfiles: 5
    - path: models/shape
      hash: md5
      md5: b3bfe93e14df861a3a045377e821836e.dir
      size: 32055318
      nfiles: 7
    - path: models/shape.provenance.json
      hash: md5
      md5: 276cba7caf3a319e44c22c93b9ea4fb8
      size: 1818
  shape_evaluate:
    cmd: PYTHONPATH=src python -m kneeoa stage shape_evaluate
    deps:
    - path: data/cohorts/shape
      hash: md5
      md5: 109f207763d3979fd3c5a4011e101820.dir
      size: 40739
      nfiles: 4
    - path: data/predictions/shape
      hash: md5
      md5: 1c9bf341f251e02f9473701132d44dbb.dir
      size: 139458
      nfiles: 5
    - path: data/prepared/shape
      hash: md5
      md5: bcc32f7d354ba8c0c3d8c49d1e28c4b5.dir
      size: 378367639
      nfiles: 7
    - path: src/kneeoa/imagefiles
      hash: md5
      md5: b0d73bd46fb4aef52ff8a99e1e885b42.dir
      size: 27230
      nfiles: 8
    - path: src/kneeoa/imaging
      hash: md5
      md5: 77982a20d7c81e9bd823405765cc0324.dir
      size: 23314
      nfiles: 8
    - path: src/kneeoa/learning/settings.py
      hash: md5
      md5: eb59e7933727dc7e860ee800dc67147b
      size: 627
    - path: src/kneeoa/plots
      hash: md5
      md5: fe686e92f72e2a6186c4efe563c82645.dir
      size: 10741
      nfiles: 6
    - path: src/kneeoa/result.py
      hash: md5
      md5: 0d4f548a99fed04942721eb3ee00135a
      size: 3856
    - path: src/kneeoa/runtime
      hash: md5
      md5: c05e3ae7cd65f5d6ffbcdd603b2c4070.dir
      size: 14323
      nfiles: 8
    - path: src/kneeoa/sources/locate.py
      hash: md5
      md5: 9ce71faa1b7aef264b2994e4370e7e31
      size: 2837
    - path: src/kneeoa/sources/snapshot.py
      hash: md5
      md5: d02d70602b38867d45a44fd96196ec11
      size: 3226
    - path: src/kneeoa/stats
      hash: md5
      md5: 5e4a4b0d8d8c259b3966fa972e8ede55.dir
      size: 9683
      nfiles: 5
    - path: src/kneeoa/studies/shape/evaluate.py
      hash: md5
      md5: 5915404e3eb07a7af4d287f1c3a3a47e
      size: 5747
    - path: src/kneeoa/studies/shape/figures.py
      hash: md5
      md5: 241d95025e5a974ccbc282ae65132294
      size: 4200
    - path: src/kneeoa/studies/shape/methods.py
      hash: md5
      md5: 588eb46f2c827b65f3f76840a66b3ae6
      size: 2676
    - path: src/kneeoa/studies/shape/patches.py
      hash: md5
      md5: cd07f8067d4df8bc20d30a3433ab0acc
      size: 1182
    - path: src/kneeoa/studies/shape/settings.py
      hash: md5
      md5: 508f23785afbcf894004e75fd3343fd8
      size: 1308
    - path: src/kneeoa/tables
      hash: md5
      md5: 943f46fa97d42355b3ac953e08c6d320.dir
      size: 12640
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
      md5: e250479c3475a17cb644339572a125ce.dir
      size: 876108
      nfiles: 11
    - path: reports/metrics/shape.json
      hash: md5
      md5: 82aecd708fe238136d04deda98ed8972
      size: 432
    - path: reports/metrics/shape.provenance.json
      hash: md5
      md5: e8c61e7d3189d29dec2d380f739fbec9
      size: 1520
    - path: reports/results/shape/result.json
      hash: md5
      md5: 471253971e4b27b369b9256ec02aaa54
      size: 3168
    - path: reports/tables/shape
      hash: md5
      md5: 75ef80ef99f26bffa655e7067a54acde.dir
      size: 2657
      nfiles: 8
