about: "CloudFormation fails to answer just as the stack settles. It is asked again, and the service is repaired."
settings: {Repair: '*', Pipelines: ci}
steps:
  - stack: api
    status: CREATE_IN_PROGRESS
    services: [prod/api]
  - by: stacks/cloudformation
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256}]}
  - by: stacks/cloudformation
    CreateService: {cluster: prod, serviceName: api, taskDefinition: api, desiredCount: 2, deploymentConfiguration: {alarms: {alarmNames: [a], enable: true, rollback: false}}}
  - wait: 10m
  - stack: api
    status: CREATE_COMPLETE
    services: [prod/api]
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v2', memory: 256}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: api}
  - wait: 10m
  - stack: api
    status: UPDATE_IN_PROGRESS
    services: [prod/api]
  - by: stacks/cloudformation
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256, environment: [{name: A, value: '1'}]}]}
  - by: stacks/cloudformation
    UpdateService: {cluster: prod, service: api, taskDefinition: api}
  - wait: 10m
  - outage: cloudformation
    for: 5m
  - stack: api
    status: UPDATE_COMPLETE
    services: [prod/api]
expect:
  findings:
    - {kind: stale-image, severity: critical, repair: done}
  subjects: {prod/api: {images: ['api:v2'], environment: {A: '1'}}}
