about: "Staging is left on an old image, and gets a new sidecar. The code's next revision takes the follower off production's release, and people are told."
settings: {Pipelines: ci}
steps:
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256}, {name: proxy, image: 'envoy:1', memory: 64}]}
  - by: infra/terraform
    CreateService: {cluster: staging, serviceName: api, taskDefinition: 'api:1', desiredCount: 2}
  - wait: 20m
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v2', memory: 256}, {name: proxy, image: 'envoy:1', memory: 64}]}
  - by: ci/aws-cli
    UpdateService: {cluster: staging, service: api, taskDefinition: 'api:2'}
  - wait: 10m
  - by: infra/terraform
    UpdateService: {cluster: staging, service: api, taskDefinition: 'api:1'}
  - wait: 20m
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256}, {name: proxy, image: 'envoy:2', memory: 64}]}
  - by: infra/terraform
    UpdateService: {cluster: staging, service: api, taskDefinition: 'api:3'}
  - wait: 20m
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v2', memory: 256}, {name: proxy, image: 'envoy:2', memory: 64}]}
  - by: infra/terraform
    CreateSchedule: {Name: nightly, ScheduleExpression: rate(1 day), FlexibleTimeWindow: {Mode: 'OFF'}, Target: {Arn: 'arn:aws:ecs:us-east-1:111122223333:cluster/prod', RoleArn: 'arn:aws:iam::111122223333:role/runner', EcsParameters: {TaskDefinitionArn: 'arn:aws:ecs:us-east-1:111122223333:task-definition/api'}}}
  - wait: 2h
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 512}, {name: proxy, image: 'envoy:2', memory: 64}]}
expect:
  findings:
    - {kind: rollback, subject: staging/api, state: open}
    - {kind: stale-image, subject: 'schedule:default/nightly', state: open}
