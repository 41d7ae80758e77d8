about: "A person pushes a hotfix to :latest, and registers a revision whose deployment has no known caller. It is not the pipeline's release, so the guard does not put it back."
settings: {Repair: '*', Pipelines: ci}
steps:
  - push: ['111122223333.dkr.ecr.us-east-1.amazonaws.com/api:v1']
  - wait: 5s
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: '111122223333.dkr.ecr.us-east-1.amazonaws.com/api:v1', memory: 256}, {name: side, image: 's:1', memory: 256}]}
  - by: infra/terraform
    CreateService: {cluster: prod, serviceName: api, taskDefinition: 'api:1', desiredCount: 2}
  - wait: 10m
  - push: ['111122223333.dkr.ecr.us-east-1.amazonaws.com/api:v2', '111122223333.dkr.ecr.us-east-1.amazonaws.com/api:latest']
  - wait: 5s
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: '111122223333.dkr.ecr.us-east-1.amazonaws.com/api:latest', memory: 256}, {name: side, image: 's:1', memory: 256}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:2'}
  - wait: 10m
  - push: ['111122223333.dkr.ecr.us-east-1.amazonaws.com/api:hot', '111122223333.dkr.ecr.us-east-1.amazonaws.com/api:latest']
  - wait: 5s
  - by: oncall/console
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: '111122223333.dkr.ecr.us-east-1.amazonaws.com/api:latest', memory: 256}, {name: side, image: 's:2', memory: 256}]}
  - by: oncall/console
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:3'}
    event: lost
  - wait: 10m
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: '111122223333.dkr.ecr.us-east-1.amazonaws.com/api:v1', memory: 256}, {name: side, image: 's:2', memory: 256}]}
  - by: infra/terraform
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:4'}
  - wait: 10m
expect:
  findings:
    - {kind: stale-image, repair: by-hand}
  writes: []
