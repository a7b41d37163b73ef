import percept

client = percept.Client(model="mail")
x = {"sender": "new.example", "links": 3, "body": "Claim a free prize"}

found = client.predict(x)
print(found.label, found.probabilities)
print("learned", client.learn(x, "spam")["learned"])
