# The bundled examples. Your own `data` is a path. README.md in this folder lists every setting.
analyses:
  banknote:
    data: <examples>/banknote.csv
    group: Status
    cca:
      x: [Length, Left, Right]
      y: [Bottom, Top, Diagonal]
  penguins:
    data: <examples>/penguins.csv
    group: species
    cca:
      x: [bill_len, bill_dep]
      y: [flipper_len, body_mass]
