about: "An apply adds a container that names the old image by its digest. It gets the release's image too."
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
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: '111122223333.dkr.ecr.us-east-1.amazonaws.com/api:v1', memory: 256}, {name: w, image: '111122223333.dkr.ecr.us-east-1.amazonaws.com/api@sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa', memory: 256}]}
  - by: infra/terraform
    UpdateService: {cluster: prod, service: api, taskDefinition: api}
  - wait: 10m
expect:
  findings:
    - {kind: stale-image, severity: critical, repair: done}
  subjects: {prod/api: {images: ['111122223333.dkr.ecr.us-east-1.amazonaws.com/api:v2', '111122223333.dkr.ecr.us-east-1.amazonaws.com/api:v2']}}
