about: "A release from before installation stays the pipeline's, although the code has since run it as :latest. So a later :latest overwrites it."
settings: {Repair: '*', Pipelines: ci}
before:
  - push: ['111122223333.dkr.ecr.us-east-1.amazonaws.com/api:v1', '111122223333.dkr.ecr.us-east-1.amazonaws.com/api:latest']
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: '111122223333.dkr.ecr.us-east-1.amazonaws.com/api:latest', memory: 256}]}
  - by: infra/terraform
    CreateService: {cluster: prod, serviceName: api, taskDefinition: 'api:1', desiredCount: 2}
  - wait: 10m
  - push: ['111122223333.dkr.ecr.us-east-1.amazonaws.com/api:v2', '111122223333.dkr.ecr.us-east-1.amazonaws.com/api:latest']
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: '111122223333.dkr.ecr.us-east-1.amazonaws.com/api:v2', memory: 256}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:2'}
  - wait: 10m
  - push: ['111122223333.dkr.ecr.us-east-1.amazonaws.com/api:debug']
  - by: sso:Admin/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: '111122223333.dkr.ecr.us-east-1.amazonaws.com/api:debug', memory: 256}]}
  - by: sso:Admin/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:3'}
  - wait: 10m
steps:
  - by: infra/terraform
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:1'}
  - wait: 10m
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: '111122223333.dkr.ecr.us-east-1.amazonaws.com/api:v2', memory: 256}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:4'}
  - wait: 10m
  - push: ['111122223333.dkr.ecr.us-east-1.amazonaws.com/api:v3', '111122223333.dkr.ecr.us-east-1.amazonaws.com/api:latest']
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: '111122223333.dkr.ecr.us-east-1.amazonaws.com/api:latest', memory: 256}]}
  - by: infra/terraform
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:5'}
  - wait: 10m
expect:
  findings:
    - {kind: rollback, from: 'api:3', to: 'api:1', repair: by-hand}
    - {kind: overwrite, from: 'api:4', to: 'api:5', state: open}
  writes: []
