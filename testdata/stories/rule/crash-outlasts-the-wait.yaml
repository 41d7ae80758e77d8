about: "A task failed 59 minutes before the apply, whose event is late. ECS has forgotten the task by the time that the caller is known."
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
  - {crash: prod/api}
  - wait: 59m
  - by: infra/terraform
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:1'}
    event: late
expect:
  findings:
    - {kind: rollback, repair: in-trouble}
  subjects: {prod/api: {revision: 'api:1'}}
  writes: []
