about: "Automation's apply replaces a bare apply by hand about which the gate has asked. The gate asks again, and does not answer for the person."
settings: {Repair: '*', Pipelines: ci, Gate: '*'}
steps:
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256}]}
  - by: infra/terraform
    CreateService: {cluster: prod, serviceName: api, taskDefinition: 'api:1', desiredCount: 2, deploymentConfiguration: {lifecycleHooks: [{targetType: PAUSE, lifecycleStages: [PRE_SCALE_UP], timeoutConfiguration: {timeoutInMinutes: 5, action: CONTINUE}}]}}
  - wait: 10m
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v2', memory: 256}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:2'}
  - wait: 10m
  - by: sso:dev/terraform
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:1'}
  - wait: 20s
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256, environment: [{name: A, value: '1'}]}]}
  - by: infra/terraform
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:3'}
expect:
  findings:
    - {kind: rollback, to: 'api:1', repair: by-hand}
    - {kind: stale-image, to: 'api:3', repair: by-hand, gate: passed}
  subjects: {prod/api: {images: ['api:v1']}}
