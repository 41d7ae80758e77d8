about: "The same broken apply is stopped three times. The repair that failed is made only once."
settings: {Gate: '*', Pipelines: ci, Repair: '*'}
broken: ['envoy:2']
steps:
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256}, {name: side, image: 'envoy:1', memory: 64}]}
  - by: infra/terraform
    CreateService: {cluster: prod, serviceName: api, taskDefinition: 'api:1', desiredCount: 2, deploymentConfiguration: {lifecycleHooks: [{targetType: PAUSE, lifecycleStages: [PRE_SCALE_UP], timeoutConfiguration: {timeoutInMinutes: 5, action: CONTINUE}}], deploymentCircuitBreaker: {enable: true, rollback: true}}}
  - wait: 10m
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v2', memory: 256}, {name: side, image: 'envoy:1', memory: 64}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:2'}
  - wait: 10m
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256}, {name: side, image: 'envoy:2', memory: 64}]}
  - by: infra/terraform
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:3'}
  - wait: 2h
  - by: infra/terraform
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:3'}
  - wait: 2h
  - by: infra/terraform
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:3'}
expect:
  writes: [ContinueServiceDeployment, ContinueServiceDeployment, ContinueServiceDeployment, RegisterTaskDefinition, UpdateService, ContinueServiceDeployment, ContinueServiceDeployment, ContinueServiceDeployment]
