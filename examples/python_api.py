"""Train, score and load a student from Python, then let it play in a loop of one's own."""

import numpy as np

import teacher_student

config = {
    "env": {"id": "t-maze", "arguments": {"length": 10}},
    "student": {"view": ["observation"], "memory": "gru"},
    "teacher": {"view": ["state"]},
}
run = teacher_student.train(config, steps=20_000, seed=1)
print(f"Mean score: {teacher_student.evaluate(run, episodes=200).return_mean:.2f}")

student = teacher_student.load(run)
env = teacher_student.make_env("t-maze", views=["observation"], settings={"arguments": {"length": 10}})
observation, over = env.reset(seeds=np.array([1]), which=np.array([True])), False
while not over:
    action = student.act(observation)  # it remembers until an observation is the first of an episode
    observation, rewards, terminated, truncated = env.step(action)
    print(["left", "right", "forward"][action[0]], end=" ")
    over = terminated[0] or truncated[0]
print(f"earns {rewards[0, 0]:+.0f}")
env.close()
