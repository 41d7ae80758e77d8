about: "A person deregisters the release, with no event, and an apply goes back. CloudTrail's history names the person, so the guard makes no copy."
settings: {Repair: '*', Pipelines: ci}
steps:
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256}]}
  - by: infra/terraform
    CreateService: {cluster: prod, serviceName: api, taskDefinition: 'api:1', desiredCount: 2}
  - wait: 10m
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v2', memory: 256}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:2'}
  - wait: 10m
  - by: sso:oncall/console
    DeregisterTaskDefinition: {taskDefinition: 'api:2'}
    event: missed
  - wait: 12m
  - by: infra/terraform
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:1'}
expect:
  findings:
    - {kind: inactive-revision, repair: by-hand}
    - {kind: rollback, repair: by-hand}
  writes: []
