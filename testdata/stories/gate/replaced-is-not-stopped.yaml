about: "On call forces a rollback that still waits at the gate. Nobody is told that the guard stopped it."
settings: {Gate: '*', Pipelines: ci}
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
  - by: oncall/console
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:1'}
    event: late
  - wait: 40s
  - by: oncall/console
    UpdateService: {cluster: prod, service: api, forceNewDeployment: true}
expect:
  findings:
    - {kind: rollback, state: closed, replacedBy: 'api:1'}
    - {kind: rollback, state: open, gate: passed}
  never: [was stopped, stopped at the gate]
