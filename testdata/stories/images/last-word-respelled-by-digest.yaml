about: "The code names its old image by digest instead of by tag. That is a repeat."
settings: {Repair: '*', Pipelines: ci}
steps:
  - push: ['111122223333.dkr.ecr.us-east-1.amazonaws.com/api:v1@sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa']
  - wait: 1m
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: '111122223333.dkr.ecr.us-east-1.amazonaws.com/api:v1', memory: 256}]}
  - by: infra/terraform
    CreateService: {cluster: prod, serviceName: api, taskDefinition: api, desiredCount: 2}
  - wait: 10m
  - push: ['111122223333.dkr.ecr.us-east-1.amazonaws.com/api:v2@sha256:bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb']
  - wait: 1m
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: '111122223333.dkr.ecr.us-east-1.amazonaws.com/api:v2', memory: 256}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: api}
  - wait: 10m
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: '111122223333.dkr.ecr.us-east-1.amazonaws.com/api@sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa', memory: 256, environment: [{name: A, value: '1'}]}]}
  - by: infra/terraform
    UpdateService: {cluster: prod, service: api, taskDefinition: api}
  - wait: 10m
expect:
  findings:
    - {kind: stale-image, severity: critical, repair: done}
  subjects: {prod/api: {images: ['111122223333.dkr.ecr.us-east-1.amazonaws.com/api:v2'], environment: {A: '1'}}}
