about: "A stack takes back an edit, and no event tells of the deregistration. A sweep finds the caller in CloudTrail's history, so the next release passes nothing by."
settings: {Repair: '*', Pipelines: ci}
steps:
  - stack: api
    status: CREATE_IN_PROGRESS
    services: [prod/api]
  - by: stacks/cloudformation
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256}]}
  - by: stacks/cloudformation
    CreateService: {cluster: prod, serviceName: api, taskDefinition: 'api:1', desiredCount: 2}
  - wait: 10m
  - stack: api
    status: CREATE_COMPLETE
    services: [prod/api]
  - wait: 10m
  - stack: api
    status: UPDATE_IN_PROGRESS
    services: [prod/api]
  - by: stacks/cloudformation
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256, environment: [{name: A, value: '1'}]}]}
  - wait: 1m
  - stack: api
    status: UPDATE_ROLLBACK_IN_PROGRESS
    services: [prod/api]
  - by: stacks/cloudformation
    DeregisterTaskDefinition: {taskDefinition: 'api:2'}
    event: missed
  - stack: api
    status: UPDATE_ROLLBACK_COMPLETE
    services: [prod/api]
  - wait: 10m
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v2', memory: 256}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:3'}
  - wait: 10m
expect:
  findings: []
  writes: []
