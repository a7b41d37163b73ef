import percept

client = percept.Client(model="mail")
x = {"sender": "new.example", "links": 3}

found = client.predict(x, text="Claim a free prize")
print(found.label, found.probabilities)
print("learned", client.learn(x, "spam", text="Claim a free prize")["learned"])
