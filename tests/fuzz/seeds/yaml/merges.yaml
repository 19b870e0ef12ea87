%YAML 1.1
---
a: &a {x: yes, z: 0x1_F}
b:
  <<: [*a, {w: !!binary aGk=}]
  z: |
    text
...
---
- "\0"
- *a
