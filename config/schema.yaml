$schema: https://json-schema.org/draft/2020-12/schema
type: object
required: [analyses]
additionalProperties: false
properties:
  pathvars:
    description: Snakemake's path variables. `results` and `logs` say where those go. `mvflow run --out` wins.
    type: object
    additionalProperties: {type: string}
  analyses:
    description: The analyses by name. The name is also that of the results folder.
    type: object
    minProperties: 1
    additionalProperties:
      type: object
      required: [data]
      additionalProperties: false
      properties:
        data:
          description: >-
            The table. A relative path starts at the config file's folder. `<examples>/banknote.csv` names a table
            that comes with mvflow, and a storage plugin's URL, such as `s3://…`, works too.
          type: string
          minLength: 1
        sheet: &sheet
          description: The sheet of a workbook, or the table of an `.RData` file.
          type: [string, "null"]
          default: null
        header: &header
          description: The line that holds the column names, or 0 if none does. Found for you if null.
          type: [integer, "null"]
          default: null
          minimum: 0
        separator: &separator
          description: What separates fields, as one character, `tab` or `space`. Found for you if null.
          type: [string, "null"]
          default: null
          minLength: 1
        decimal: &decimal
          description: The decimal mark. Found for you if null.
          type: [string, "null"]
          default: null
          enum: [".", ",", null]
        encoding: &encoding
          description: The encoding of a text file, such as `cp1251`. Found for you if null.
          type: [string, "null"]
          default: null
        layout:
          description: Whether each case is a row or a column of the table.
          type: string
          default: rows
          enum: [rows, columns]
        samples:
          description: A second table, joined by ID, that holds the group, the block or categories.
          type: [string, "null"]
          default: null
          minLength: 1
        group:
          description: The column of group labels. Without one, only the stages that need no groups run.
          type: [string, "null"]
          default: null
          format: column
        id:
          description: The column that identifies rows. Inferred if null.
          type: [string, "null"]
          default: null
          format: column
        block:
          description: A column, such as the patient, whose rows stay together when errors are validated.
          type: [string, "null"]
          default: null
          format: column
        infer_block:
          description: Without `block`, whether the rows that share an ID, or a replicate's stem, stay together.
          type: boolean
          default: true
        variables:
          description: >-
            The columns to analyse. Null takes every numeric column that has no other role. A text column that is
            listed is a category.
          type: [array, "null"]
          default: null
          minItems: 1
          uniqueItems: true
          items: &column {type: string, format: column}
        categories:
          description: Columns that enter the rules and the selection as categories.
          type: array
          default: []
          uniqueItems: true
          items: *column
        exclude:
          description: Columns to leave out.
          type: array
          default: []
          items: *column
        missing:
          description: >-
            Codes that stand for a missing value, as in `[-999]`, or by column, as in `{insulin: [0]}`.
            With `[]`, NA is a label and a far value that repeats is a measurement.
          type: [array, object, "null"]
          default: null
          items: {type: string}
          propertyNames: *column
          additionalProperties: {type: array, items: {type: string}}
        gaps:
          description: >-
            What becomes of a row with a gap. With `drop`, a stage loses the rows with a gap in its own variables. With
            `impute`, the rules and the selection fill the gaps, from training rows only.
          type: string
          default: drop
          enum: [drop, impute]
        transforms:
          description: >-
            A transform by column, as in `{mass: log}`. The columns with the log-ratio `clr`, or with `alr`, are the
            parts of one composition.
          type: object
          default: {}
          propertyNames: *column
          additionalProperties: {type: string, enum: [log, log10, log1p, sqrt, clr, alr]}
        label_case:
          description: What to do with labels that differ only in case. Null stops the run.
          type: [string, "null"]
          default: null
          enum: [merge, keep, null]
        new_data:
          description: >-
            A table of new rows for every fitted rule to classify. Without `group`, they are checked against the
            monitoring model instead. Columns are matched by name.
          type: [string, "null"]
          default: null
          minLength: 1
        seed:
          description: Seeds the folds, the holdout split and the simulations.
          type: integer
          default: 1
          minimum: 0

        new_reading:
          description: >-
            How to read `new_data`. The training table's `encoding` holds unless one is given here, and its decimal
            mark holds where the new rows show none.
          type: object
          default: {}
          additionalProperties: false
          properties:
            sheet: *sheet
            header: *header
            separator: *separator
            decimal: *decimal
            encoding: *encoding
            layout:
              description: Whether each new case is a row or a column. Null takes the training table's layout.
              type: [string, "null"]
              default: null
              enum: [rows, columns, null]

        samples_reading:
          description: How to read `samples`.
          type: object
          default: {}
          additionalProperties: false
          properties: {sheet: *sheet, header: *header, separator: *separator, encoding: *encoding}

        robust:
          description: Robust centre and covariance of each group, and the outliers.
          type: object
          default: {}
          additionalProperties: false
          properties:
            estimator:
              description: >-
                The estimator behind every robust result: a name, or a name with parameters, as in
                `{name: mcd, fraction: 0.75}`.
              type: [string, object]
              default: auto
              format: estimator
              required: [name]
              properties: {name: {type: string}}
              additionalProperties: &parameter {type: [number, "null"]}

        regions:
          description: Prediction regions of each group.
          type: object
          default: {}
          additionalProperties: false
          properties:
            enabled: &enabled
              description: Whether the stage runs.
              type: boolean
              default: true
            alpha:
              description: The share of future rows that a region may miss.
              type: number
              default: 0.1
              exclusiveMinimum: 0
              exclusiveMaximum: 1
            variables:
              description: Restricts the regions, and without `group` the monitoring model, to these variables.
              type: [array, "null"]
              default: null
              minItems: 1
              uniqueItems: true
              items: *column
            ellipse:
              description: The two variables of the ellipse figure. Chosen for you if null.
              type: [array, "null"]
              default: null
              minItems: 2
              maxItems: 2
              uniqueItems: true
              items: *column

        pca:
          description: Classical and robust principal components.
          type: object
          default: {}
          additionalProperties: false
          properties:
            enabled: *enabled
            scale:
              description: True decomposes the correlation matrix, false the covariance matrix.
              type: boolean
              default: true
            threshold:
              description: The share of variance that the components kept must explain.
              type: number
              default: 0.9
              exclusiveMinimum: 0
              maximum: 1
            varimax:
              description: Whether to rotate the kept components. Null does, unless over 20 of them have over 50,000 loadings.
              type: [boolean, "null"]
              default: null

        cca:
          description: Classical and robust canonical correlations. Runs once both blocks are given.
          type: object
          default: {}
          additionalProperties: false
          properties:
            enabled: *enabled
            x:
              description: The first block of variables.
              type: array
              default: []
              uniqueItems: true
              items: *column
            "y":
              description: The second block of variables.
              type: array
              default: []
              uniqueItems: true
              items: *column

        compare:
          description: "Whether the groups differ: MANOVA, Box's M and each variable's F. Needs `group`."
          type: object
          default: {}
          additionalProperties: false
          properties:
            enabled: *enabled

        discriminant:
          description: Classification rules and their error rates. Needs `group`.
          type: object
          default: {}
          additionalProperties: false
          properties:
            enabled: *enabled
            rules:
              description: >-
                The rules to fit, each a name or a name with parameters, as in `{name: robust_lda, estimator: mcd}`.
                Null takes `robust_rda`, `lda`, `qda`, `robust_lda`, `robust_qda`, `distance` and, for two groups,
                `logistic`, less those that the table's shape rules out. The findings quote the first.
              type: [array, "null"]
              default: null
              minItems: 1
              uniqueItems: true
              items: &rule
                type: [string, object]
                format: rule
                required: [name]
                properties:
                  name: {type: string}
                  exhaustive: {type: boolean}
                  estimator:
                    type: [string, object]
                    properties: {name: {type: string}}
                    additionalProperties: *parameter
                additionalProperties: *parameter
            priors:
              description: "`equal`, `proportional`, or a number by group, as in `{sick: 0.1, well: 0.9}`."
              type: [string, object]
              default: equal
              if: {type: string}
              then: {enum: [equal, proportional]}
              additionalProperties: {type: number, exclusiveMinimum: 0}
            variables:
              description: Restricts the rules and the selection to these variables, on the same rows.
              type: [array, "null"]
              default: null
              minItems: 1
              uniqueItems: true
              items: *column
            schemes:
              description: The error rates to estimate.
              type: array
              default: [apparent, loo, kfold, holdout]
              minItems: 1
              uniqueItems: true
              items: {type: string, enum: [apparent, loo, kfold, holdout]}
            refit_loo:
              description: Also estimate `loo` for the rules that need one refit per row. Implied without `kfold` and `holdout`.
              type: boolean
              default: false
            folds:
              description: The number of folds for `kfold` and the nested error.
              type: integer
              default: 10
              minimum: 2
            repeats:
              description: >-
                How many times `kfold` is repeated with other folds. Null takes as many as the table's size calls for.
              type: [integer, "null"]
              default: null
              minimum: 1
            holdout:
              description: The share of rows that `holdout` sets aside.
              type: number
              default: 0.3
              exclusiveMinimum: 0
              exclusiveMaximum: 1
            positive:
              description: The group whose probability `logistic` models. Null takes the second in sorted order.
              type: [string, "null"]
              default: null
            slices:
              description: The number of slices in the logistic response plot.
              type: integer
              default: 10
              minimum: 2
            density_variable:
              description: The variable of the group densities figure. Chosen for you if null.
              type: [string, "null"]
              default: null
              format: column

        selection:
          description: Variable selection, with the priors and folds of `discriminant`. Runs only if that does.
          type: object
          default: {}
          additionalProperties: false
          properties:
            enabled: *enabled
            rules:
              description: The rules to select variables for. The findings quote the first search.
              type: array
              default: [lda, qda]
              minItems: 1
              uniqueItems: true
              items: *rule
            directions:
              description: The searches to run. `stepwise` needs the `wilks` criterion.
              type: array
              default: [forward, backward]
              minItems: 1
              uniqueItems: true
              items: {type: string, enum: [forward, backward, stepwise]}
            criterion:
              description: What a search minimises. Null takes `loo` where it has a closed form, else `kfold`.
              type: [string, "null"]
              default: null
              enum: [apparent, loo, kfold, holdout, wilks, null]
            weights:
              description: Whether the criterion weighs each group's errors by its prior or counts rows.
              type: string
              default: priors
              enum: [priors, rows]
            max_variables:
              description: The most variables that a selected subset may have.
              type: [integer, "null"]
              default: null
              minimum: 1
            force:
              description: Variables that every subset includes.
              type: array
              default: []
              uniqueItems: true
              items: *column
            whole_path:
              description: >-
                Follow a forward search to its end one variable at a time, even with over 60 variables, and run the
                searches that are left out by default on wide or heavy tables.
              type: boolean
              default: false
            nested:
              description: Estimate the selected rule's error by repeating the search inside each fold.
              type: boolean
              default: true

        coverage:
          description: A simulation of how often each kind of region holds a future row.
          type: object
          default: {}
          additionalProperties: false
          properties:
            enabled: &on_request
              description: Whether the stage runs by default and enters the report. As a target it always runs.
              type: boolean
              default: false
            samples:
              description: The number of simulated tables.
              type: integer
              default: 500
              minimum: 2
            future_rows:
              description: The future rows drawn for each of them.
              type: integer
              default: 300
              minimum: 1
            rows:
              description: The rows of a simulated table. Null takes those of your table.
              type: [integer, "null"]
              default: null
              minimum: 2
            variables:
              description: The variables of a simulated table. Null takes as many as your table has.
              type: [integer, "null"]
              default: null
              minimum: 1
            distributions:
              description: The distributions to draw from.
              type: array
              default: [normal, t, lognormal, contaminated]
              minItems: 1
              uniqueItems: true
              items: {type: string, enum: [normal, t, lognormal, contaminated]}

        parity:
          description: Fits the cleaned table in R and fails on a mismatch. Needs R and rpy2.
          type: object
          default: {}
          additionalProperties: false
          properties:
            enabled: *on_request
