about: "A repair keeps the apply's broken sidecar and fails. People are told that ECS went back to the release."
settings: {Repair: '*', Pipelines: ci}
broken: ['bad:1']
steps:
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256}]}
  - by: infra/terraform
    CreateService: {cluster: prod, serviceName: api, taskDefinition: api, desiredCount: 2, deploymentConfiguration: {deploymentCircuitBreaker: {enable: true, rollback: true}}}
  - wait: 10m
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v2', memory: 256}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: api}
  - wait: 10m
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256}, {name: p, image: 'bad:1', memory: 256}]}
  - by: infra/terraform
    UpdateService: {cluster: prod, service: api, taskDefinition: api}
  - wait: 10m
expect:
  findings:
    - {kind: stale-image, repair: failed, repairDetail: 'the rollout of api:4 failed, and ECS went back to api:2'}
