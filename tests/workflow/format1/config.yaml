# Every setting of this analysis. To repeat it: mvflow run config.yaml
analyses:
  penguins:
    data: penguins.csv
    sheet: null
    header: null
    separator: null
    decimal: null
    encoding: null
    group: species
    id: null
    block: null
    variables: null
    exclude: []
    missing: null
    transforms: {body_mass: log}
    label_case: null
    new_data: null
    seed: 1
    new_reading: {sheet: null, header: null, separator: null, decimal: null, encoding: null}
    robust: {estimator: rmvn}
    regions: {enabled: true, alpha: 0.1, ellipse: null}
    pca: {enabled: true, scale: true, threshold: 0.9}
    cca:
      enabled: true
      x: [bill_len, bill_dep]
      y: [flipper_len, body_mass]
    discriminant:
      enabled: true
      rules: null
      priors: equal
      variables: null
      schemes: [apparent, loo, kfold, holdout]
      refit_loo: false
      folds: 10
      holdout: 0.3
      positive: null
      slices: 10
      density_variable: null
    selection:
      enabled: true
      rules: [lda, qda]
      directions: [forward, backward]
      criterion: null
      weights: priors
      max_variables: null
      force: []
      nested: true
    coverage:
      enabled: false
      samples: 500
      future_rows: 300
      rows: null
      variables: null
      distributions: [normal, t, lognormal, contaminated]
    parity: {enabled: false}
